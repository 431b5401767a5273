{{- if eq .Values.kubelet.access "direct" }}
{{- $name := print (include "nodebudget.name" .) "-kubelet" -}}
# No pod runs as this account. Its token is the only one that kubelets see.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodebudget.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "nodebudget.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes/stats, nodes/configz]
    verbs: [get]
---
{{ include "nodebudget.binding" (dict "root" . "kind" "ClusterRole" "name" $name "account" $name) }}
{{- end }}
