package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.porter.Porter;
import io.katib4j.tune.internal.spec.Study;
import java.time.Instant;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What real clusters do to an experiment's pods. */
@Timeout(20)
class ManyNodesTest extends FakeKatib {
  private static final Study STUDY = Fixtures.study(9, 1, null);

  private static ExperimentView written(Consumer<PodOptions> options) {
    ClusterSettings settings = Fixtures.settings(false);
    options.accept(settings.delivery().pod());
    return new ExperimentView(
        ExperimentWriter.of(STUDY, settings, true)
            .write(
                "e",
                new Placement(
                    "image", "bundle", false, "ours", Set.of("ours", "data"), false, null, 0)));
  }

  @Test
  void onlyTheHostMountsTheClaimAndHasTheKey() {
    ExperimentView experiment = written(options -> {});

    assertThat(experiment.trialPod().json().toString())
        .contains("do-not-disrupt", "safe-to-evict\":\"false", "dataplane-mode\":\"none")
        .doesNotContain("claimName", "ffinity", "\"path\":\"key\"");
    assertThat(new HostObjects(experiment, STUDY).pod().toString())
        .contains(
            "\"claimName\":\"ours\"",
            "safe-to-evict\":\"true",
            "dataplane-mode",
            "\"path\":\"key\"")
        .doesNotContain("do-not-disrupt");
  }

  @Test
  void aUsersOwnClaimHoldsTheTrialsOnlyIfItIsForOneNode() {
    assertThat(
            written(options -> options.mountReadOnly("data", "/data"))
                .trialPod()
                .json()
                .at("/spec/affinity")
                .toString())
        .contains("claim.katib4j.io/data");
    assertThat(
            written(options -> options.mountReadOnly("shared", "/data"))
                .trialPod()
                .json()
                .at("/spec")
                .has("affinity"))
        .isFalse();
  }

  @Test
  void aGpuTrialGetsSharedMemoryAndIsWatchedAndItsJvmOptionsAreItsOwn() {
    PodTemplate pod =
        written(
                options -> {
                  options.gpus(1);
                  options.env("JAVA_TOOL_OPTIONS", "configMapKeyRef", "flags", "jvm");
                })
            .trialPod();

    assertThat(pod.json().toString())
        .contains("/dev/shm", Porter.GPU_VARIABLE, Porter.HELD_BACK + "JAVA_TOOL_OPTIONS");
    assertThat(pod.variable("JAVA_TOOL_OPTIONS")).isNull();
  }

  @Test
  void aQueuesLabelIsOnTheTrialsJobAloneAndItsPreemptionIsNoFailure() {
    ExperimentView experiment =
        written(options -> options.label("kueue.x-k8s.io/queue-name", "night"));
    JsonNode job = experiment.edit().at("/spec/trialTemplate/trialSpec");

    assertThat(job.at("/metadata/labels").toString()).contains("night");
    assertThat(job.at("/spec/podFailurePolicy/rules/0").toString())
        .contains("Ignore", "TerminationTarget");
    assertThat(new HostObjects(experiment, STUDY).all())
        .noneMatch(each -> each.json().get().toString().contains("kueue"));
  }

  @Test
  void aQueueCannotUndoAStopAndDecidesWhenATrialGoesOn() throws Exception {
    ClusterRun run = run(STUDY, true);
    keepPlayingControllers(
        request -> {
          if (request.equals("PATCH jobs/e-t1")
              && api.get("jobs/e-t1").at("/spec/parallelism").asInt() == 0) {
            api.apply("jobs/e-t1", "spec: {suspend: false}");
          }
        });
    startTrial(1);
    api.apply(
        "jobs/e-t1",
        "{metadata: {labels: {kueue.x-k8s.io/queue-name: night}}, spec: {parallelism: 2}}");

    run.stop();
    assertThat(kube.get(Kind.JOB, "e-t1").parallelism()).isZero();
    run.resume();

    assertThat(kube.get(Kind.JOB, "e-t1").parallelism()).isEqualTo(2);
    assertThat(later(run).notes()).anyMatch(note -> note.contains("waits in Kueue's queue night"));
  }

  @Test
  void aQueuedHostKeepsItsPlaceAndIsNamedWhileItWaits() throws Exception {
    ClusterRun run = run(STUDY, true);
    startTrial(1);
    api.remove("pods/host");
    api.apply(
        "jobs/e-katib4j",
        "{metadata: {labels: {kueue.x-k8s.io/queue-name: default}}, spec: {suspend: true}, status:"
            + " {failed: 1}}");

    assertThat(later(run).notes())
        .anyMatch(
            note ->
                note.matches(
                    "The experiment's pod waits in Kueue's queue default.*trials need it.*"));
    assertThat(api.requests).doesNotContain("DELETE jobs/e-katib4j");
  }

  @Test
  void aTrialAsksForTheDiskThatItsPlacementHasUnlessTheUserDoes() {
    ClusterSettings settings = Fixtures.settings(false);
    Placement placement =
        new Placement("image", "bundle", false, "ours", Set.of(), false, null, 2500);
    assertThat(
            TrialPod.of(STUDY, "k", "e", placement, settings).findValuesAsText("ephemeral-storage"))
        .containsExactly("2500Mi", "2500Mi");

    settings
        .delivery()
        .pod()
        .patch(
            "spec: {containers: [{name: trial, resources: {limits: {ephemeral-storage: 1Gi}}}]}");
    assertThat(
            TrialPod.of(STUDY, "k", "e", placement, settings).findValuesAsText("ephemeral-storage"))
        .containsExactly("1Gi");
  }

  @Test
  void aSilentNodeIsNamedAndItsPodGivenUpOnlyOnceKubernetesHas() throws Exception {
    ClusterRun run = run(STUDY, true);
    startTrial(1);
    pod(
        1,
        "{phase: Running, conditions: [{type: ContainersReady, status: 'True'}, {type: Ready,"
            + " status: 'False'}]}");
    api.apply("pods/p1", "spec: {nodeName: far}");
    assertThat(later(run).notes())
        .anyMatch(note -> note.matches(".*node far, which does not answer.*client in await.*"));
    assertThat(written(options -> {}).trialPod().json().toString()).contains("forcefully-delete");

    api.apply(
        "pods/p1",
        "metadata: {deletionTimestamp: '"
            + Instant.ofEpochMilli(api.clock.millis() + 45_000)
            + "'}");
    later(run);
    assertThat(api.get("pods/p1")).as("within its grace").isNotNull();

    assertThat(later(run).notes()).anyMatch(note -> note.contains("far is lost"));
    assertThat(api.get("pods/p1")).isNull();
  }

  @Test
  void theHostIsKeptForATrialThatOutlastsKatibsEnd() throws Exception {
    ClusterRun run = run(STUDY, true);
    startTrial(1);
    api.apply(
        "experiments/e",
        "status: {conditions: [{type: Succeeded, status: 'True', reason: ExperimentGoalReached}]}");
    Stream.of("services/e-random", "deployments/e-random", "jobs/e-katib4j").forEach(api::remove);

    later(run);
    assertThat(api.get("jobs/e-katib4j")).isNotNull();
    assertThat(api.get("services/e-random")).isNull();

    endTrial(1, "Succeeded");
    later(run);
    assertThat(Stream.of("jobs", "services", "secrets"))
        .allMatch(kind -> api.get(kind + "/e-katib4j") == null);
  }

  @Test
  void aShortImageNameThatTheRuntimeRefusesEndsTheWait() throws Exception {
    ClusterRun run = run(STUDY, true);
    startTrial(1);
    pod(
        1,
        "{phase: Pending, containerStatuses: [{image: jre, state: {waiting: {reason:"
            + " ImageInspectError, message: short name mode is enforcing}}}]}");

    assertThat(later(run).obstacle()).contains("jre", "name in full");
  }
}
