# A hand-written Experiment whose trials report through KatibListener, with no sidecar.
# The image needs a JRE, with the examples' jar and its dependencies in /app.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata:
  name: digits-push
spec:
  objective:
    type: maximize
    objectiveMetricName: accuracy
    additionalMetricNames: [loss]
  algorithm:
    algorithmName: random
  maxTrialCount: 2
  parallelTrialCount: 2
  maxFailedTrialCount: 1
  metricsCollectorSpec:
    collector:
      kind: Push
  parameters:
    - name: lr
      parameterType: double
      feasibleSpace: {min: "0.003", max: "0.03"}
    - name: hidden
      parameterType: int
      feasibleSpace: {min: "32", max: "128"}
  trialTemplate:
    primaryContainerName: train
    retain: true
    trialParameters:
      - {name: lr, reference: lr}
      - {name: hidden, reference: hidden}
    trialSpec:
      apiVersion: batch/v1
      kind: Job
      spec:
        # Katib would merge the metrics of retries.
        backoffLimit: 0
        template:
          metadata:
            annotations:
              sidecar.istio.io/inject: "false"
          spec:
            restartPolicy: Never
            containers:
              - name: train
                image: registry.example.com/katib4j-examples:1
                command:
                  - java
                  # JavaCPP unpacks its natives into the home directory.
                  - -Duser.home=/tmp
                  - -cp
                  - /app/*
                  - io.katib4j.examples.TrainDigits
                  - ${trialParameters.lr}
                  - ${trialParameters.hidden}
                securityContext:
                  runAsNonRoot: true
                  runAsUser: 1000
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL]}
                  seccompProfile: {type: RuntimeDefault}
