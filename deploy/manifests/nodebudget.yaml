# Generated from deploy/chart by `make generate`.
apiVersion: v1
kind: Namespace
metadata:
  name: nodebudget
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: nodebudget/templates/priorityclass.yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: nodebudget
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
value: 1000000000
preemptionPolicy: Never
description: Keeps nodebudget running on a node that is evicting. It never displaces another pod.

---
# Source: nodebudget/templates/rbac-kubelet.yaml
# No pod runs as this account. Its token is the only one that kubelets see.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodebudget-kubelet
  namespace: "nodebudget"
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
automountServiceAccountToken: false
---
# Source: nodebudget/templates/rbac-operator.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodebudget
  namespace: "nodebudget"
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
---
# Source: nodebudget/templates/rbac-kubelet.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodebudget-kubelet
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes/stats, nodes/configz]
    verbs: [get]
---
# Source: nodebudget/templates/rbac-operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodebudget
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes, pods, events]
    verbs: [list, watch]
  - apiGroups: [nodebudget.dev]
    resources: [nodebudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [nodebudget.dev]
    resources: [nodebudgets/status]
    verbs: [patch]
---
# Source: nodebudget/templates/rbac-viewer.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodebudget-viewer
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [nodebudget.dev]
    resources: [nodebudgets]
    verbs: [get, list, watch]

---
# Source: nodebudget/templates/rbac-kubelet.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodebudget-kubelet
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodebudget-kubelet
subjects:
  - kind: ServiceAccount
    name: nodebudget-kubelet
    namespace: "nodebudget"

---
# Source: nodebudget/templates/rbac-operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodebudget
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodebudget
subjects:
  - kind: ServiceAccount
    name: nodebudget
    namespace: "nodebudget"
---
# Source: nodebudget/templates/rbac-operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodebudget
  namespace: "nodebudget"
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
rules:
  # RBAC cannot narrow the creation of an object to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nodebudget]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [nodebudget-kubelet]
    verbs: [create]
---
# Source: nodebudget/templates/rbac-operator.yaml
# Events about cluster-scoped objects belong in the default namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodebudget-events
  namespace: default
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
# Source: nodebudget/templates/rbac-operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodebudget
  namespace: "nodebudget"
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodebudget
subjects:
  - kind: ServiceAccount
    name: nodebudget
    namespace: "nodebudget"
---
# Source: nodebudget/templates/rbac-operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodebudget-events
  namespace: "default"
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodebudget-events
subjects:
  - kind: ServiceAccount
    name: nodebudget
    namespace: "nodebudget"

---
# Source: nodebudget/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: nodebudget
  namespace: "nodebudget"
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
spec:
  # Headless: replicas export different series, so each must be scraped by itself.
  clusterIP: None
  # A stale replica is not ready, and its metrics are what says so.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}

---
# Source: nodebudget/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodebudget
  namespace: "nodebudget"
  labels:
    app.kubernetes.io/name: nodebudget
    app.kubernetes.io/instance: "nodebudget"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  # The new pod syncs as a standby before the old one hands over.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: nodebudget
      app.kubernetes.io/instance: "nodebudget"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: nodebudget
        app.kubernetes.io/name: nodebudget
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: nodebudget
      priorityClassName: nodebudget
      # A Service's variables would land among the operator's own NODEBUDGET_* settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: nodebudget
          image: "nodebudget:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --listen=:8080
            - --lease=nodebudget/nodebudget
            - --kubelet-access=direct
            - --kubelet-service-account=nodebudget/nodebudget-kubelet
            - --poll-interval=15s
            - --horizon=15m
            - --write-rate=20
            - --log-level=info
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
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              ephemeral-storage: 128Mi
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
      nodeSelector:
        kubernetes.io/os: linux
