"""Talking to the API server: credentials, requests, lists, the Lease and writes."""
