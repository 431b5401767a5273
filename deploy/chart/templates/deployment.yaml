{{- $name := include "nodebudget.name" . -}}
{{- $direct := eq .Values.kubelet.access "direct" -}}
{{- $ca := and $direct .Values.kubelet.caConfigMap -}}
{{- if and $ca .Values.kubelet.insecureTLS }}
{{- fail "kubelet.insecureTLS would ignore kubelet.caConfigMap: set only one" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodebudget.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # The new pod syncs as a standby before the old one hands over.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "nodebudget.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "nodebudget.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- with include "nodebudget.priorityClass" . }}
      priorityClassName: {{ . }}
      {{- end }}
      # A Service's variables would land among the operator's own NODEBUDGET_* settings.
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: nodebudget
          image: {{ include "nodebudget.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --listen=:8080
            - --lease={{ .Release.Namespace }}/{{ $name }}
            - --kubelet-access={{ .Values.kubelet.access }}
            {{- if $direct }}
            - --kubelet-service-account={{ .Release.Namespace }}/{{ $name }}-kubelet
            {{- end }}
            {{- if and $direct .Values.kubelet.insecureTLS }}
            - --kubelet-insecure-tls
            {{- end }}
            {{- if $ca }}
            - --kubelet-ca-file=/etc/kubelet-ca/ca.crt
            {{- end }}
            - --poll-interval={{ .Values.kubelet.pollInterval }}
            - --horizon={{ .Values.horizon }}
            - --write-rate={{ .Values.writeRate }}
            - --log-level={{ .Values.logLevel }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if $ca }}
          volumeMounts:
            - {name: kubelet-ca, mountPath: /etc/kubelet-ca, readOnly: true}
      volumes:
        - name: kubelet-ca
          configMap:
            name: {{ quote $ca }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if .Values.affinity }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
      {{- else if gt (int .Values.replicas) 1 }}
      # Preferred, so that the extra pod of an update still fits in a two-node cluster.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "nodebudget.selector" . | nindent 20 }}
      {{- end }}
