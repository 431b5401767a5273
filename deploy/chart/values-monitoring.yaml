# For kube-prometheus-stack, which selects by the name of its own Helm release.
serviceMonitor:
  enabled: true
  labels: &selected
    release: kube-prometheus-stack
prometheusRule:
  enabled: true
  labels: *selected
dashboards:
  enabled: true
