apiVersion: v2
name: nodebudget
description: Says which Kubernetes node will evict, which pods will go, when and why
type: application
version: 0.1.0
appVersion: 0.1.0
# The first to serve the CRD's field selectors.
kubeVersion: ">=1.31.0-0"
keywords: [eviction, kubelet, allocatable, prometheus]
