"""The Grafana dashboards as code; `make generate` writes them into the chart."""
