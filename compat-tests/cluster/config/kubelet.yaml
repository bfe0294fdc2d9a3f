apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /run/volume-plugins
clusterDNS: [10.200.0.1]
clusterDomain: cluster.local
resolvConf: ""
serializeImagePulls: false
registryPullQPS: 0

# Nothing outside the rig can reach the kubelet.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}

# The machine is not the kubelet's to manage. Containers still get their own limits.
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false

# A well-filled disk must not cost the tests their pods or images.
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100

# Without cgroupsPerQOS, the kubelet panics in its resize code when a running pod is deleted at once.
featureGates: {InPlacePodVerticalScaling: false}
