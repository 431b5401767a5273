"""One set of rules for live pods, nodes and manifests."""
