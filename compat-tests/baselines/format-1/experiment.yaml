---
apiVersion: "kubeflow.org/v1beta1"
kind: "Experiment"
metadata:
  name: "sample"
  annotations:
    katib4j.io/format: "1"
    katib4j.io/key: "katib4j-28bbb075-2743-45b3-92f8-b6355f961eb0"
    katib4j.io/bundle: "6168d5a4c2d8cfe23b39f9af034c30d8"
    katib4j.io/encoding: "{\"x\":\"value\",\"lr\":\"list\",\"kind\":\"index\"}"
    katib4j.io/spec: "{\"name\":\"sample\",\"dimensions\":[{\"name\":\"x\",\"kind\"\
      :\"INT\",\"min\":1.0,\"max\":3.0,\"step\":1.0,\"log\":false,\"choices\":[]},{\"\
      name\":\"lr\",\"kind\":\"DOUBLE\",\"min\":0.01,\"max\":0.01,\"log\":true,\"\
      choices\":[]},{\"name\":\"kind\",\"kind\":\"CATEGORICAL\",\"min\":0.0,\"max\"\
      :0.0,\"log\":false,\"choices\":[\"größe\"]}],\"constants\":{\"epochs\":\"3\"\
      },\"goal\":{\"metric\":\"loss\",\"maximize\":false,\"additional\":[\"accuracy\"\
      ],\"strategies\":{}},\"algorithm\":{\"name\":\"tpe\",\"settings\":{\"random_state\"\
      :\"1\"}},\"budget\":{\"maxTrials\":3,\"parallelTrials\":1},\"limits\":{\"retries\"\
      :0,\"trialTimeoutMillis\":300000},\"stopping\":{\"rule\":\"HALVING\",\"firstStep\"\
      :1,\"number\":3},\"queued\":[{\"x\":\"1\",\"lr\":\"0.01\",\"kind\":\"größe\"\
      },{\"x\":\"2\",\"lr\":\"0.01\",\"kind\":\"größe\"}],\"resources\":{\"memoryBytes\"\
      :268435456,\"env\":{\"MODE\":\"fast\"},\"jvmOptions\":[]}}"
spec:
  parallelTrialCount: 1
  maxTrialCount: 3
  resumePolicy: "Never"
  objective:
    type: "minimize"
    objectiveMetricName: "loss"
    metricStrategies:
    - name: "loss"
      value: "min"
    - name: "accuracy"
      value: "latest"
    - name: "katib4j-stopped"
      value: "latest"
    additionalMetricNames:
    - "accuracy"
    - "katib4j-stopped"
  algorithm:
    algorithmName: "tpe"
    algorithmSettings:
    - name: "random_state"
      value: "1"
  metricsCollectorSpec:
    collector:
      kind: "Push"
  parameters:
  - name: "x"
    parameterType: "int"
    feasibleSpace:
      min: "1"
      max: "3"
      step: "1"
  - name: "lr"
    parameterType: "discrete"
    feasibleSpace:
      list:
      - "0.01"
  - name: "kind"
    parameterType: "categorical"
    feasibleSpace:
      list:
      - "0"
  trialTemplate:
    primaryContainerName: "trial"
    retain: true
    trialParameters:
    - name: "p0"
      reference: "x"
    - name: "p1"
      reference: "lr"
    - name: "p2"
      reference: "kind"
    - name: "trialName"
      reference: "${trialSpec.Name}"
    trialSpec:
      apiVersion: "batch/v1"
      kind: "Job"
      spec:
        backoffLimit: 0
        podFailurePolicy:
          rules:
          - action: "FailJob"
            onPodConditions:
            - type: "DisruptionTarget"
              status: "True"
        template:
          metadata:
            annotations:
              sidecar.istio.io/inject: "false"
            labels:
              sidecar.istio.io/inject: "false"
              katib4j.io/claim: "katib4j"
          spec:
            restartPolicy: "Never"
            automountServiceAccountToken: false
            enableServiceLinks: false
            nodeSelector:
              kubernetes.io/arch: "amd64"
            securityContext:
              runAsNonRoot: true
              runAsUser: 1000
              runAsGroup: 1000
              fsGroup: 1000
              fsGroupChangePolicy: "OnRootMismatch"
              seccompProfile:
                type: "RuntimeDefault"
            containers:
            - name: "trial"
              image: "eclipse-temurin:17-jre"
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop:
                  - "ALL"
              workingDir: "/tmp"
              resources:
                requests:
                  cpu: "1000m"
                  memory: "256Mi"
                limits:
                  memory: "256Mi"
              command:
              - "java"
              - "-Duser.home=/tmp"
              - "-Xmx96m"
              - "-XX:ActiveProcessorCount=1"
              - "-XX:+ExitOnOutOfMemoryError"
              - "-XX:-CreateCoredumpOnCrash"
              - "-Dfile.encoding=UTF-8"
              - "-Dstdout.encoding=UTF-8"
              - "-Dstderr.encoding=UTF-8"
              - "-jar"
              - "/katib4j/bundles/6168d5a4c2d8cfe23b39f9af034c30d8/trial.jar"
              args:
              - "${trialParameters.p0}"
              - "${trialParameters.p1}"
              - "${trialParameters.p2}"
              env:
              - name: "HOME"
                value: "/tmp"
              - name: "LANG"
                value: "C.UTF-8"
              - name: "KATIB_TRIAL_NAME"
                value: "${trialParameters.trialName}"
              - name: "KATIB_DB_MANAGER_ADDRESS"
                value: "katib-db-manager.kubeflow:6789"
              - name: "KATIB4J_OUTCOME_FILE"
                value: "/dev/termination-log"
              - name: "KATIB4J_OUTPUT"
                value: "/katib4j/outputs/katib4j-28bbb075-2743-45b3-92f8-b6355f961eb0/${trialParameters.trialName}"
              - name: "KATIB4J_RUNG_KEY"
                value: "katib4j-28bbb075-2743-45b3-92f8-b6355f961eb0"
              - name: "OMP_NUM_THREADS"
                value: "1"
              - name: "OPENBLAS_NUM_THREADS"
                value: "1"
              - name: "MKL_NUM_THREADS"
                value: "1"
              - name: "MODE"
                value: "fast"
              volumeMounts:
              - name: "tmp"
                mountPath: "/tmp"
              - name: "katib4j"
                mountPath: "/katib4j/bundles"
                subPath: "bundles"
                readOnly: true
              - name: "katib4j"
                mountPath: "/katib4j/outputs"
                subPath: "outputs"
            volumes:
            - name: "katib4j"
              persistentVolumeClaim:
                claimName: "katib4j"
            - name: "tmp"
              emptyDir: {}
            affinity:
              podAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: "kubernetes.io/hostname"
                  labelSelector:
                    matchLabels:
                      katib4j.io/claim: "katib4j"
            terminationGracePeriodSeconds: 45
            activeDeadlineSeconds: 300
