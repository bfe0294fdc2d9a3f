---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: volume-NUMBERSUFFIX
  labels: {kubernetes.io/hostname: NODE}
spec:
  storageClassName: standard
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  local: {path: /run/rig/volumes/NUMBER}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [NODE]}]
