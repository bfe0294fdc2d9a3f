apiVersion: config.kubeflow.org/v1beta1
kind: KatibConfig
init:
  controller:
    webhookPort: 8443
    metricsAddr: "0"
    injectSecurityContext: true
    trialResources: [Job.v1.batch]
runtime:
  suggestions:
    - algorithmName: random
      <<: &goptuna
        image: localhost:5000/goptuna:1
        resources: &tiny
          requests: {cpu: 1m, memory: 8Mi, ephemeral-storage: 1Mi}
          limits: {cpu: "1", memory: 256Mi}
        # Katib's own probe waits 10 s before its first try.
        readinessProbe: &prompt
          grpc: {port: 6789}
          periodSeconds: 1
          timeoutSeconds: 5
        securityContext: &restricted
          runAsNonRoot: true
          runAsUser: 1000
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
    - {algorithmName: tpe, <<: *goptuna}
    - {algorithmName: cmaes, <<: *goptuna}
    - {algorithmName: sobol, <<: *goptuna}

    # The webhook accepts these because they are listed; goptuna then refuses them.
    - {algorithmName: grid, <<: *goptuna}
    - {algorithmName: hyperband, <<: *goptuna}
    - {algorithmName: pbt, <<: *goptuna}
    - {algorithmName: enas, <<: *goptuna}
    - {algorithmName: darts, <<: *goptuna}
    - {algorithmName: bayesianoptimization, <<: *goptuna}
    - {algorithmName: multivariate-tpe, <<: *goptuna}

    # Services that never become ready.
    - algorithmName: missing-image
      image: localhost:5000/missing:1
      resources: *tiny
      securityContext: *restricted
    - algorithmName: crashing
      image: localhost:5000/crashing:1
      resources: *tiny
      readinessProbe: *prompt
      securityContext: *restricted

  metricsCollectors:
    - {kind: StdOut, image: "localhost:5000/file-collector:1", resources: *tiny}
    - {kind: File, image: "localhost:5000/file-collector:1", resources: *tiny}
    # These, and the early stopping below, are listed for the webhook only.
    - {kind: TensorFlowEvent, image: "localhost:5000/crashing:1"}
    - {kind: PrometheusMetric, image: "localhost:5000/crashing:1"}
  earlyStoppings:
    - {algorithmName: medianstop, image: "localhost:5000/crashing:1"}
