{{- if gt (int .Values.replicas) 1 -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "nodebudget.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodebudget.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  # A broken operator must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "nodebudget.selector" . | nindent 6 }}
{{- end }}
