# A dry run of this shows that the webhooks answer. Created for real, it checks the whole rig in a few seconds.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {generateName: rig-probe-, namespace: team}
spec:
  maxTrialCount: 2
  parallelTrialCount: 2
  algorithm: {algorithmName: random}
  objective: {type: minimize, objectiveMetricName: loss}
  metricsCollectorSpec:
    collector: {kind: StdOut}
  parameters:
    - {name: x, parameterType: double, feasibleSpace: {min: "0", max: "1"}}
  trialTemplate:
    primaryContainerName: main
    trialParameters: [{name: x, reference: x}]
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
                # Katib's collector fails if this process has ended before it starts.
                command: [sh, -c, "sleep 2; echo loss=${trialParameters.x}"]
                securityContext:
                  runAsNonRoot: true
                  runAsUser: 1000
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL]}
                  seccompProfile: {type: RuntimeDefault}
