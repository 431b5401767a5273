"""Reading dumps, recordings and manifests, and writing recordings."""
