"""The operator process: Kopf handlers, settings, the Lease and health. Wiring only."""
