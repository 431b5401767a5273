"""What the operator costs on a large cluster; docs/performance.md has the method and the results."""
