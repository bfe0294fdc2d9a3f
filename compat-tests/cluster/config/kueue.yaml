apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
webhook: {host: 127.0.0.1, port: 9443, certDir: /run/rig/pki}
internalCertManagement: {enable: false}
health: {healthProbeBindAddress: "0"}
metrics: {bindAddress: "0"}
leaderElection: {leaderElect: false}
integrations:
  frameworks: [batch/job, pod]
managedJobsNamespaceSelector:
  matchLabels: {rig/kueue: "true"}
# The visibility server needs the API server's aggregation layer, which the rig lacks.
featureGates: {VisibilityOnDemand: false}
