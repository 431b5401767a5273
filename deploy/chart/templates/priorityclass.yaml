{{- if .Values.priorityClass.create -}}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "nodebudget.priorityClass" . }}
  labels: {{- include "nodebudget.labels" . | nindent 4 }}
value: {{ int .Values.priorityClass.value }}
preemptionPolicy: Never
description: Keeps nodebudget running on a node that is evicting. It never displaces another pod.
{{- end }}
