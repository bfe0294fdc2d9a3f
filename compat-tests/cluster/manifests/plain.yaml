# A namespace that knows nothing of Kubeflow, and a user with only Kubernetes' own edit role.
apiVersion: v1
kind: Namespace
metadata:
  name: plain
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plain, namespace: plain}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: plain}]
