# Empties a volume whose claim was deleted, so that the pool does not run out. Kubernetes fills in the path.
apiVersion: v1
kind: Pod
metadata: {name: recycler, namespace: default}
spec:
  restartPolicy: Never
  containers:
    - name: recycler
      image: localhost:5000/busybox:1
      command: [find, /volume, -mindepth, "1", -maxdepth, "1", -exec, rm, -rf, "{}", +]
      volumeMounts: [{name: vol, mountPath: /volume}]
  volumes: [{name: vol, hostPath: {path: /unset}}]
