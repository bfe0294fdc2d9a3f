package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.ExperimentNotFoundException;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.cluster.kube.Watched;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a client sees of an experiment while it waits. */
@Timeout(20)
class WaitingTest extends FakeKatib {
  @Test
  void aSlowListDoesNotUndoWhatTheWatchHasSeen() throws Exception {
    run(Fixtures.study(1, 1, null), false);
    startTrial(1);
    try (Watched<TrialView> trials = new Watched<>(kube, TrialView.KIND, Map.of())) {
      awaitWatch(trials);
      api.beforeReply(
          request -> {
            api.beforeReply(next -> {});
            endTrial(1, "Succeeded");
            while (!trials.objects(true).get(0).hasEnded()) {
              LockSupport.parkNanos(1_000_000);
            }
          });
      assertThat(trials.objects(false).get(0).hasEnded()).isFalse();
      api.requests.clear();
      assertThat(trials.objects(true).get(0).hasEnded()).isTrue();
      assertThat(api.requests).isEmpty();
    }
  }

  @Test
  void aWatchThatFallsSilentDoesNotHangTheWait() throws Exception {
    ClusterRun run = run(Fixtures.study(1, 1, null), false);
    startTrial(1);
    do {
      api.requests.clear();
      run.poll(Duration.ZERO);
      assertThat(Thread.interrupted()).isFalse();
    } while (!api.isWatched("trials") || api.requests.contains("GET trials"));
    api.silenceWatches();
    endTrial(1, "Succeeded");
    endExperiment();
    assertThat(run.poll(Duration.ofSeconds(1)).state()).isEqualTo(ExperimentState.RUNNING);
    assertThat(later(run).state()).isEqualTo(ExperimentState.SUCCEEDED);
  }

  @Test
  void anOutageIsToldAndOutlastedForTenMinutes() throws Exception {
    ClusterRun run = run(Fixtures.study(1, 1, null), false);
    api.refuse((request, body) -> new FakeApi.Refusal(408, "away"));
    assertThat(run.poll(Duration.ofMinutes(9)).notes())
        .singleElement()
        .asString()
        .contains("away", "Trying again");
    assertThatThrownBy(() -> run.poll(Duration.ofMinutes(2))).hasMessageContaining("away");
  }

  @Test
  void aRefusalEndsTheWaitUnlessTheServerHasJustRestarted() throws Exception {
    ClusterRun run = run(Fixtures.study(1, 1, null), false);
    api.refuse((request, body) -> new FakeApi.Refusal(408, "away"));
    later(run);
    api.refuse((request, body) -> new FakeApi.Refusal(403, "forbidden"));
    assertThat(run.poll(Duration.ofSeconds(5)).state()).isEqualTo(ExperimentState.RUNNING);
    assertThatThrownBy(() -> later(run)).hasMessageContaining("forbidden");
  }

  @Test
  void aDeletedTrialGoesAndIsReadAnewWhenItComesBack() {
    ClusterRun run = run(Fixtures.study(2, 1, null), false);
    startTrial(1);
    endTrial(1, "Failed");
    assertThat(run.snapshot().count(TrialState.FAILED)).isOne();
    api.remove("trials/e-t1");
    assertThat(run.snapshot().trials()).isEmpty();
    startTrial(1);
    assertThat(run.snapshot().count(TrialState.PENDING)).isOne();
  }

  @Test
  void aNamesakeOfADeletedExperimentIsNotTakenForIt() {
    ClusterRun run = run(Fixtures.study(1, 1, null), false);
    api.remove("experiments/e");
    run(Fixtures.study(1, 1, null), false);
    assertThatThrownBy(run::snapshot)
        .isInstanceOf(ExperimentNotFoundException.class)
        .hasMessageContaining("has been deleted");
    assertThatThrownBy(run::suggestions).isInstanceOf(ExperimentNotFoundException.class);
  }

  @Test
  void aPodThatKeepsRestartingEndsTheWaitOnlyIfItIsTheServices() throws Exception {
    ClusterRun run = run(Fixtures.study(2, 1, null), false);
    String crashing =
        "{phase: Running, containerStatuses: [{name: c, restartCount: 3, ready: false}]}";
    startTrial(1);
    pod(1, crashing);
    Snapshot snapshot = later(run);
    assertThat(snapshot.obstacle()).isNull();
    assertThat(snapshot.notes()).anyMatch(note -> note.contains("A trial's pod keeps failing"));
    api.apply(
        "pods/service",
        "{metadata: {labels: {katib.kubeflow.org/experiment: e}}, spec: {restartPolicy: Always},"
            + " status: "
            + crashing
            + "}");
    assertThat(later(run).obstacle()).contains("The suggestion service keeps failing");
  }

  @Test
  void oneKillIsNotCalledARepeatedFailure() throws Exception {
    ClusterRun run = run(Fixtures.study(2, 1, null), false);
    startTrial(1);
    pod(
        1,
        "{phase: Running, containerStatuses: [{name: c, restartCount: 1, ready: false,"
            + " lastState: {terminated: {exitCode: 137}}}]}");

    assertThat(later(run).notes()).anyMatch(note -> note.contains("was killed and starts again"));
  }

  @Test
  void aFailedPodThatShowsNoReasonSaysSo() throws Exception {
    ClusterRun run = run(Fixtures.study(2, 1, null), false);
    startTrial(1);
    pod(1, "{phase: Failed}");
    later(run);
    assertThat(later(run).notes())
        .singleElement()
        .asString()
        .endsWith("It shows no reason; events() may.");
  }

  @Test
  void aHandWrittenExperimentIsToldOfItsNamesake() throws Exception {
    ClusterRun run = attach(FakeApi.yaml("spec: {maxTrialCount: 2}"));
    api.apply("suggestions/e", "status: {conditions: [{type: DeploymentReady, status: 'True'}]}");
    later(run);
    assertThat(later(run).notes()).noneMatch(note -> note.contains("namespace"));
    api.apply("experiments/other", "metadata: {name: e, namespace: elsewhere}");
    assertThat(later(run).notes())
        .anyMatch(note -> note.contains("the namespace elsewhere also has an experiment called e"));
    api.refuse(
        (request, body) -> request.endsWith("everywhere") ? new FakeApi.Refusal(403, "no") : null);
    assertThat(later(run).notes()).anyMatch(note -> note.startsWith("If another namespace has"));
  }

  @ParameterizedTest
  @CsvSource({"false, EARLY_STOPPED", "true, PENDING"})
  void aTrialThatKatibStoppedIsAwaitedOnlyIfItsMetricsCanStillCome(
      boolean retain, TrialState state) {
    ClusterRun run = attach(FakeApi.yaml("spec: {trialTemplate: {retain: " + retain + "}}"));
    startTrial(1);
    api.apply("trials/e-t1", "status: {conditions: [{type: EarlyStopped, status: 'True'}]}");
    assertThat(run.snapshot().trials()).extracting(TrialRecord::state).containsExactly(state);
  }

  private void awaitWatch(Watched<?> watched) {
    do {
      api.requests.clear();
      watched.objects(true);
    } while (!api.isWatched("trials") || !api.requests.isEmpty());
  }
}
