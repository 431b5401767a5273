{{/* Short enough to take a suffix. */}}
{{- define "nodebudget.name" -}}
{{- ternary .Release.Name (printf "%s-nodebudget" .Release.Name) (contains "nodebudget" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "nodebudget.selector" -}}
app.kubernetes.io/name: nodebudget
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "nodebudget.labels" -}}
{{ include "nodebudget.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "nodebudget.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{- define "nodebudget.priorityClass" -}}
{{- .Values.priorityClass.name | default (ternary (include "nodebudget.name" .) "" .Values.priorityClass.create) -}}
{{- end }}

{{/* Binds the role .name of .kind (in .namespace, for a Role) to the service account .account. */}}
{{- define "nodebudget.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "nodebudget.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
