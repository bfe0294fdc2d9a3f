apiVersion: config.trainer.kubeflow.org/v1alpha1
kind: Configuration
featureGates: {OptimizationJob: true, TrainJobStatus: true}
webhook: {host: 127.0.0.1, port: 9444}
health: {healthProbeBindAddress: "0"}
metrics: {bindAddress: "0"}
leaderElection: {leaderElect: false}
certManagement: {enable: false, serviceName: kubeflow-trainer-controller-manager, secretName: kubeflow-trainer-webhook-cert}
statusServer: {port: 10443}
