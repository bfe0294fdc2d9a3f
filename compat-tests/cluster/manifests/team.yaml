# A user's namespace, as strict as Kubeflow makes them.
apiVersion: v1
kind: Namespace
metadata:
  name: team
  labels:
    katib.kubeflow.org/metrics-collector-injection: enabled
    pod-security.kubernetes.io/enforce: restricted
---
# Only the rights of Kubeflow's role of this name that the SDK may count on.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubeflow-edit}
rules:
  - apiGroups: [kubeflow.org]
    resources: [experiments, trials, suggestions]
    verbs: &manage [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [pods, services, configmaps, secrets, persistentvolumeclaims]
    verbs: *manage
  - {apiGroups: [apps], resources: [deployments], verbs: *manage}
  - {apiGroups: [batch], resources: [jobs], verbs: *manage}
  - {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: editor, namespace: team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubeflow-edit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: editor}]
---
# A user who may tune, but may not create Deployments, Services or Jobs.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: limited, namespace: team}
rules:
  - {apiGroups: [kubeflow.org], resources: [experiments, trials, suggestions], verbs: ["*"]}
  - {apiGroups: [""], resources: [pods, pods/exec, pods/log, events, persistentvolumeclaims, secrets], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: limited, namespace: team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: limited}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: limited}]
