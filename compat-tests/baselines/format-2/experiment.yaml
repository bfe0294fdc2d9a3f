---
apiVersion: "kubeflow.org/v1beta1"
kind: "Experiment"
metadata:
  name: "sample"
  labels:
    katib4j.io/key: "katib4j-1ac28e9d-9a34-49b6-a9e9-8a6b6875cba1"
  annotations:
    katib4j.io/format: "2"
    katib4j.io/key: "katib4j-1ac28e9d-9a34-49b6-a9e9-8a6b6875cba1"
    katib4j.io/bundle: "0ea2df7c4e903a27ed96c277cbe359fe"
    katib4j.io/service: "katib4j"
    katib4j.io/encoding: "{\"kind\":\"real\",\"depth\":\"real\",\"lr\":\"real\"}"
    katib4j.io/spec: "{\"name\":\"sample\",\"dimensions\":[{\"name\":\"kind\",\"kind\"\
      :\"CATEGORICAL\",\"min\":0.0,\"max\":0.0,\"log\":false,\"choices\":[\"linear\"\
      ,\"größe\"]},{\"name\":\"depth\",\"kind\":\"INT\",\"min\":1.0,\"max\":9.0,\"\
      step\":1.0,\"log\":false,\"choices\":[],\"when\":{\"kind\":[\"größe\"]}},{\"\
      name\":\"lr\",\"kind\":\"DOUBLE\",\"min\":0.001,\"max\":1.0,\"log\":true,\"\
      choices\":[]}],\"constants\":{\"epochs\":\"3\"},\"goal\":{\"metric\":\"loss\"\
      ,\"maximize\":false,\"additional\":[\"bytes\",\"millis\"],\"strategies\":{},\"\
      further\":[{\"metric\":\"bytes\",\"maximize\":false}],\"constraints\":[{\"metric\"\
      :\"millis\",\"atMost\":true,\"bound\":5.0}]},\"algorithm\":{\"name\":\"auto\"\
      ,\"settings\":{\"random_state\":\"1\"}},\"budget\":{\"maxTrials\":3,\"parallelTrials\"\
      :1},\"limits\":{\"retries\":1},\"queued\":[{\"kind\":\"linear\"},{\"depth\"\
      :\"4\",\"kind\":\"größe\"},{\"depth\":\"8\",\"kind\":\"größe\"}],\"resources\"\
      :{\"memoryBytes\":268435456,\"env\":{},\"jvmOptions\":[],\"workers\":2,\"reuseJvms\"\
      :true},\"priors\":[{\"parameters\":{\"kind\":\"größe\",\"depth\":\"5\",\"lr\"\
      :\"0.021695377682186184\"},\"values\":{\"loss\":5.0,\"bytes\":105.0,\"millis\"\
      :5.0},\"partial\":false,\"same\":true}]}"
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
    - name: "bytes"
      value: "latest"
    - name: "millis"
      value: "latest"
    - name: "katib4j-stopped"
      value: "latest"
    - name: "katib4j-diverged"
      value: "latest"
    - name: "katib4j-at-objective-bytes"
      value: "latest"
    - name: "katib4j-at-objective-millis"
      value: "latest"
    additionalMetricNames:
    - "bytes"
    - "millis"
    - "katib4j-stopped"
    - "katib4j-diverged"
    - "katib4j-at-objective-bytes"
    - "katib4j-at-objective-millis"
  algorithm:
    algorithmName: "bayesianoptimization"
    algorithmSettings:
    - name: "random_state"
      value: "1"
  metricsCollectorSpec:
    collector:
      kind: "Push"
  parameters:
  - name: "kind"
    parameterType: "categorical"
    feasibleSpace:
      list:
      - "linear"
      - "größe"
  - name: "depth"
    parameterType: "int"
    feasibleSpace:
      min: "1"
      max: "9"
      step: "1"
  - name: "lr"
    parameterType: "double"
    feasibleSpace:
      min: "0.001"
      max: "1"
      distribution: "logUniform"
  trialTemplate:
    primaryContainerName: "trial"
    retain: true
    trialParameters:
    - name: "p0"
      reference: "kind"
    - name: "p1"
      reference: "depth"
    - name: "p2"
      reference: "lr"
    - name: "trialName"
      reference: "${trialSpec.Name}"
    trialSpec:
      apiVersion: "batch/v1"
      kind: "Job"
      spec:
        backoffLimit: 2
        podFailurePolicy:
          rules:
          - action: "Ignore"
            onPodConditions:
            - type: "DisruptionTarget"
              status: "True"
          - action: "FailJob"
            onExitCodes:
              containerName: "trial"
              operator: "In"
              values:
              - 76
              - 77
          - action: "Ignore"
            onExitCodes:
              containerName: "trial"
              operator: "In"
              values:
              - 75
        completionMode: "Indexed"
        completions: 2
        parallelism: 2
        backoffLimitPerIndex: 1
        maxFailedIndexes: 0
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
              volumeMounts:
              - name: "tmp"
                mountPath: "/tmp"
              - name: "katib4j"
                mountPath: "/katib4j/bundles"
                subPath: "io.katib4j/bundles"
                readOnly: true
              - name: "katib4j"
                mountPath: "/katib4j/outputs"
                subPath: "io.katib4j/outputs"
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
              - "-XX:CompileThresholdScaling=4"
              - "-XX:+ExitOnOutOfMemoryError"
              - "-XX:-CreateCoredumpOnCrash"
              - "-Dfile.encoding=UTF-8"
              - "-Dstdout.encoding=UTF-8"
              - "-Dstderr.encoding=UTF-8"
              - "-jar"
              - "/katib4j/bundles/0ea2df7c4e903a27ed96c277cbe359fe/trial.jar"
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
                value: "/katib4j/outputs/katib4j-1ac28e9d-9a34-49b6-a9e9-8a6b6875cba1/${trialParameters.trialName}"
              - name: "KATIB4J_RUNG_KEY"
                value: "katib4j-1ac28e9d-9a34-49b6-a9e9-8a6b6875cba1"
              - name: "OMP_NUM_THREADS"
                value: "1"
              - name: "OPENBLAS_NUM_THREADS"
                value: "1"
              - name: "MKL_NUM_THREADS"
                value: "1"
              - name: "KATIB4J_FAILURES"
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-index-failure-count']"
              - name: "KATIB4J_WORKER"
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: "KATIB4J_MEETING"
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"
              - name: "KATIB4J_HOST"
                valueFrom:
                  fieldRef:
                    fieldPath: "status.podIP"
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
