apiVersion: v2
name: nodebudget
description: Says which Kubernetes node will evict, which pods will go, when and why
type: application
version: 0.1.0
appVersion: 0.1.0
# The CRD's selectableFields are unknown to older API servers.
kubeVersion: ">=1.30.0-0"
keywords: [eviction, kubelet, allocatable, prometheus]
