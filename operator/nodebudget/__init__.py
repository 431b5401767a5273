"""Says which Kubernetes node will evict, which pods will go, when and why."""
