apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {generateName: probe-}
