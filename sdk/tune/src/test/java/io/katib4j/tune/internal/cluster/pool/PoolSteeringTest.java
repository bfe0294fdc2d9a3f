package io.katib4j.tune.internal.cluster.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.katib.Fixtures;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Job;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A pool's Jobs, on an API server whose controllers the tests play. */
class PoolSteeringTest {
  private static final String WORKERS = "jobs/e-katib4j-workers";

  private final FakeApi api;
  private final Kube kube;
  private final Study study = Fixtures.study(9, 3, null);
  private final PoolDiagnosis diagnosis;

  PoolSteeringTest(@TempDir Path folder) throws IOException {
    api = new FakeApi(folder);
    kube = api.connect();
    diagnosis = new PoolDiagnosis(kube);
    kube.create(
        PoolView.KIND,
        PoolView.of(study, "key", Fixtures.PLACEMENT, Fixtures.settings(false).delivery()).edit());
    kube.create(Kind.SECRET, pods().view().seal(Json.object()));
    pods().replaceDriver(Study::budget);
  }

  @AfterEach
  void close() {
    api.close();
  }

  @Test
  void aNewDriverTakesOverTheWorkersBeforeTheOldOneGoes() {
    Job old = driver();
    pods().staff(old, 3);
    String workers = pods().workers().uid();
    api.requests.clear();

    assertThat(pods().replaceDriver(Study::budget)).isTrue();

    assertThat(api.requests).containsSubsequence("PATCH " + WORKERS, "DELETE jobs/" + old.name());
    assertThat(pods().workers().uid()).isEqualTo(workers);
    assertThat(pods().workers().ownerUid()).isEqualTo(driver().uid()).isNotEqualTo(old.uid());
  }

  @Test
  void aClientThatLosesARaceLeavesTheOthersDriver() {
    Job old = driver();
    api.refuse(
        (request, body) ->
            request.startsWith("PATCH configmaps") ? new FakeApi.Refusal(409, "modified") : null);

    assertThat(pods().replaceDriver(Study::budget)).isFalse();

    assertThat(kube.list(Kind.JOB, Map.of())).map(Job::uid).containsExactly(old.uid());
  }

  @Test
  void workersThatWentHomeAreMadeUpForAndNoneIsEnded() {
    pods().staff(driver(), 3);
    api.apply(WORKERS, "status: {succeeded: 2}");

    pods().staff(driver(), 4);
    assertThat(pods().workers().parallelism()).isEqualTo(6);
    assertThat(api.get(WORKERS).at("/spec/completions").asInt()).isEqualTo(6);

    pods().staff(driver(), 1);
    assertThat(pods().workers().parallelism()).isEqualTo(6);
  }

  @Test
  void aWaitMakesMissingWorkersUnlessThePoolIsBeingStopped() {
    driversPod("{phase: Running, conditions: [{type: Ready, status: 'True'}]}");
    examineTwice();
    assertThat(pods().workers().parallelism()).isEqualTo(3);

    api.remove(WORKERS);
    api.apply("jobs/" + driver().name(), "spec: {activeDeadlineSeconds: 150}");
    examineTwice();
    assertThat(pods().workers()).isNull();
  }

  @Test
  void aDriverThatIsKilledIsNoObstacleAndOneThatCrashesIs() {
    String status =
        "{phase: Running, containerStatuses: [{name: trial, restartCount: 5, lastState:"
            + " {terminated: {exitCode: %d}}}]}";
    driversPod(status.formatted(137));
    assertThat(examineTwice()).map(Finding::fatal).containsExactly(false);

    driversPod(status.formatted(1));
    assertThat(examineTwice()).map(Finding::fatal).containsExactly(true);
  }

  @Test
  void workersGiveWayToADriverThatIsOverQuota() {
    pods().staff(driver(), 3);
    api.apply(
        "events/full",
        "{reason: FailedCreate, message: 'exceeded quota: q, requested: pods=1, used: pods=3,"
            + " limited: pods=3'}");

    assertThat(examineTwice()).map(Finding::overQuota).containsExactly(true);

    assertThat(pods().workers()).isNull();
  }

  private void driversPod(String status) {
    api.apply(
        "pods/driver",
        "{metadata: {labels: {%s: key}, ownerReferences: [{uid: %s}]}, status: %s}"
            .formatted(Pod.HOST_LABEL, driver().uid(), status));
  }

  private List<Finding> examineTwice() {
    Snapshot now = new Snapshot(study, ExperimentState.RUNNING, "", List.of(), List.of(), null);
    diagnosis.examine(pods(), pods().driver(), now, "");
    kube.pause(Duration.ofSeconds(30));
    return diagnosis.examine(pods(), pods().driver(), now, "");
  }

  private Job driver() {
    return pods().driver().job();
  }

  private PoolPods pods() {
    return new PoolPods(kube, PoolView.find(kube, "e"));
  }
}
