---
apiVersion: v1
kind: PersistentVolume
metadata: {name: volume-NUMBER}
spec:
  storageClassName: standard
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce, ReadWriteMany]
  persistentVolumeReclaimPolicy: Retain
  hostPath: {path: /run/rig/volumes/NUMBER}
