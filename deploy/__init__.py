"""The sources of the manifests, alerts and dashboards. Not part of the installed package."""
