apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: katib.kubeflow.org}
webhooks:
  - name: defaulter.experiment.katib.kubeflow.org
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:8443/mutate-experiment", caBundle: "CA_BUNDLE"}
    rules:
      - {apiGroups: [kubeflow.org], apiVersions: [v1beta1], resources: [experiments], operations: [CREATE, UPDATE]}
  - name: mutator.pod.katib.kubeflow.org
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:8443/mutate-pod", caBundle: "CA_BUNDLE"}
    namespaceSelector:
      matchLabels: {katib.kubeflow.org/metrics-collector-injection: enabled}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: katib.kubeflow.org}
webhooks:
  - name: validator.experiment.katib.kubeflow.org
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:8443/validate-experiment", caBundle: "CA_BUNDLE"}
    rules:
      - {apiGroups: [kubeflow.org], apiVersions: [v1beta1], resources: [experiments], operations: [CREATE, UPDATE]}
