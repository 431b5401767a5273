apiVersion: v1
kind: Service
metadata:
  name: {{ include "nodebudget.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodebudget.labels" . | nindent 4 }}
spec:
  # Headless: replicas export different series, so each must be scraped by itself.
  clusterIP: None
  # A stale replica is not ready, and its metrics are what says so.
  publishNotReadyAddresses: true
  selector: {{- include "nodebudget.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
