"""Pure functions over typed values: no I/O, clock, Kopf or Prometheus."""
