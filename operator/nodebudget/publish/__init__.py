"""Writing: NodeBudget objects, Prometheus metrics, Events and log records."""
