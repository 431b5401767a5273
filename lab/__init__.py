"""A real Kubernetes control plane on one Linux machine, for the tests, the demo and the benchmarks."""
