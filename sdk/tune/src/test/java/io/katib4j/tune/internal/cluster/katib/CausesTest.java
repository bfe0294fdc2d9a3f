package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.NetworkLabel;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a namespace's rules or a cluster's machines refuse is named, with a fix that applies. */
class CausesTest extends FakeKatib {
  private static final String MAXIMUM =
      "maximum memory usage per Container is 300Mi, but limit is 2Gi";
  private static final String LABEL =
      "kubectl label namespace team app.kubernetes.io/part-of=kubeflow-profile";

  @ParameterizedTest
  @CsvSource({
    "2048Mi, A trial's pod, memory(...)",
    "384Mi, experiment, administrator",
    "256Mi, helper pod, administrator"
  })
  void aLimitRangeIsMetBeforeAnyUpload(String memory, String pod, String fix) {
    api.refuse(
        (request, body) ->
            request.equals("POST pods")
                    && body.at("/spec/containers/0/resources/limits/memory").asText().equals(memory)
                ? new FakeApi.Refusal(403, MAXIMUM)
                : null);
    assertThatThrownBy(this::admit).hasMessageContainingAll(pod, "LimitRange", MAXIMUM, fix);
  }

  @Test
  void aPodThatIsRefusedForNowDoesNotStopTheStart() {
    api.refuse(
        (request, body) ->
            request.equals("POST pods") ? new FakeApi.Refusal(403, "exceeded quota") : null);
    assertThat(admit().ownService()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        MAXIMUM,
        "maximum cpu usage per Pod is 2.  No limit is specified",
        "is invalid: must be less than or equal to cpu limit of 1"
      })
  void aLimitRangeEndsAWait(String refusal) {
    ClusterRun run = attach(FakeApi.yaml("spec: {}"));
    startTrial(1);
    refused("Job", "e-t1", refusal);
    assertThat(run.snapshot().obstacle()).contains("LimitRange", refusal);
  }

  @ParameterizedTest
  @CsvSource({"2Gi, true", "1920Mi, false"})
  void aQuotaEndsAWaitIfTheTrialCannotFitBesideItsHost(String memory, boolean hopeless) {
    ClusterRun run = run(Fixtures.study(1, 1, null), true);
    startTrial(1);
    refused(
        "Job",
        "e-t1",
        "exceeded quota: q, requested: memory="
            + memory
            + ", used: memory=1Gi, limited: memory=2Gi");
    assertThat(run.snapshot().obstacle() != null).isEqualTo(hopeless);
  }

  @Test
  void anEvictionForDiskDoesNotBlameTheNodes() {
    assertThat(PodDiagnosis.evicted("Pod ephemeral local storage usage exceeds the total limit"))
        .contains("ephemeral-storage: ")
        .doesNotContain("nodes");
  }

  @Test
  void aFileThatIsClosedToATrialIsLaidToItsClaimIfItHasOne() {
    String denied = "java.nio.file.AccessDeniedException: /data/a";
    assertThat(failure(denied)).isEqualTo(denied);
    api.apply("pods/p1", "spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}");
    assertThat(failure(denied)).contains("fsGroup: 1000");
  }

  @Test
  void podSecurityAgainstKatibsServiceIsForAnAdministratorToMend() throws Exception {
    ClusterRun run = run(Fixtures.study(1, 1, null), false);
    refused("ReplicaSet", "e-random-5d", "violates PodSecurity restricted");
    assertThat(run.snapshot().obstacle())
        .contains("Katib's suggestion service", "Pod Security", "katib-config")
        .doesNotContain("podPatch");
    api.apply(
        "pods/service",
        "{metadata: {labels: {katib.kubeflow.org/experiment: e, katib.kubeflow.org/suggestion: e}},"
            + " status: {phase: Running}}");
    assertThat(later(run).obstacle()).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"3 node(s) | true", "1 Insufficient cpu, 2 node(s) | false"})
  void anArchitectureIsBlamedOnlyIfNoNodePassesTheSelector(String nodes, boolean blamed) {
    ClusterRun run = run(Fixtures.study(1, 1, null), false);
    startTrial(1);
    pod(
        1,
        "{phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: \"0/3 nodes"
            + " are available: "
            + nodes
            + " didn't match Pod's node affinity/selector.\"}]}");
    api.apply("pods/p1", "spec: {nodeSelector: {kubernetes.io/arch: amd64}}");
    assertThat(run.snapshot().notes())
        .singleElement()
        .asString()
        .contains(blamed ? "architecture(\"arm64\")" : "Ask for less");
  }

  @Test
  void whatASuccessfulPodHasToAddIsInItsTrialsMessage() {
    ClusterRun run = run(Fixtures.study(1, 1, null), true);
    startTrial(1);
    pod(1, "{phase: Succeeded, containerStatuses: [{state: {terminated: {message: No room.}}}]}");
    endTrial(1, "Succeeded");

    assertThat(run.snapshot().best().message()).isEqualTo("No room.");
  }

  @Test
  void anImageForOtherMachinesIsNamed() {
    assertThat(failure("exec /bin/java: exec format error")).contains("another architecture");
  }

  @Test
  void aTrialThatCannotReportIsToldOfTheLabelUnlessThatCannotBeTheCause() {
    String dropped =
        "Could not store 1 point in db.katib:6789: DEADLINE_EXCEEDED: no answer in time.";
    assertThat(failure(dropped)).contains("If this one lacks it", LABEL);
    assertThat(failure("Could not store 1 point in db.katib:6789: Unable to resolve host"))
        .doesNotContain(LABEL);
    api.apply("namespaces/team", "metadata: {}");
    assertThat(failure(dropped)).contains("and this one lacks it", LABEL);
    api.apply(
        "namespaces/team", "metadata: {labels: {app.kubernetes.io/part-of: kubeflow-profile}}");
    assertThat(failure(dropped)).isEqualTo(dropped);
  }

  @Test
  void whoCanSeeThePolicyIsWarnedBeforeAnyTrial() {
    api.apply("namespaces/team", "metadata: {}");
    assertThat(NetworkLabel.warning(kube, "katib")).isNull();
    api.apply(
        "networkpolicies/db",
        """
        metadata: {namespace: katib}
        spec:
          podSelector: {matchLabels: {katib.kubeflow.org/component: db-manager}}
          ingress: [{from: [{namespaceSelector: {matchLabels: {app.kubernetes.io/part-of: kubeflow-profile}}}]}]
        """);
    assertThat(NetworkLabel.warning(kube, "katib"))
        .contains("the NetworkPolicy db in katib", LABEL);
    api.apply(
        "namespaces/team", "metadata: {labels: {app.kubernetes.io/part-of: kubeflow-profile}}");
    assertThat(NetworkLabel.warning(kube, "katib")).isNull();
  }

  private ExperimentWriter admit() {
    return new Admission(kube, Fixtures.settings(false)).admit(Fixtures.study(1, 1, null));
  }

  private void refused(String kind, String name, String message) {
    api.apply(
        "events/a",
        "{reason: FailedCreate, involvedObject: {kind: %s, name: %s}, message: '%s'}"
            .formatted(kind, name, message));
  }

  private String failure(String message) {
    pod(
        1,
        "{phase: Failed, containerStatuses: [{name: c, state: {terminated: {exitCode: 1, message: '"
            + message
            + "'}}}]}");
    return PodDiagnosis.failure(kube, kube.get(Kind.POD, "p1"), "c", null);
  }
}
