apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata:
  name: base
spec:
  maxTrialCount: 1
  parallelTrialCount: 1
  objective:
    type: minimize
    objectiveMetricName: loss
  algorithm:
    algorithmName: random
  metricsCollectorSpec:
    collector: {kind: StdOut}
  parameters:
    - name: rate
      parameterType: double
      feasibleSpace: {min: "0.1", max: "0.9"}
  trialTemplate:
    primaryContainerName: main
    trialParameters:
      - {name: lr, reference: rate}
    trialSpec:
      apiVersion: batch/v1
      kind: Job
      spec:
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: main
                image: localhost:5000/busybox:1
                command: [sh, -c, "sleep 6; echo loss=${trialParameters.lr}"]
                securityContext:
                  runAsNonRoot: true
                  runAsUser: 1000
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL]}
                  seccompProfile: {type: RuntimeDefault}
