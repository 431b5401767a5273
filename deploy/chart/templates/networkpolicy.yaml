{{- if .Values.networkPolicy.enabled -}}
{{- $ports := .Values.networkPolicy.apiServerPorts -}}
{{- if eq .Values.kubelet.access "direct" }}
{{- $ports = concat $ports .Values.networkPolicy.kubeletPorts }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "nodebudget.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodebudget.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "nodebudget.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {protocol: TCP, port: 8080}
      from: {{- .Values.networkPolicy.metricsFrom | default (list (dict "namespaceSelector" dict)) | toYaml | nindent 8 }}
  egress:
    - ports:
        {{- range $ports }}
        - {protocol: TCP, port: {{ int . }}}
        {{- end }}
        # Some clusters give pods the API server's name, not its address.
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
{{- end }}
