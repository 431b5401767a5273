"""Reaching kubelets, and when each is polled."""
