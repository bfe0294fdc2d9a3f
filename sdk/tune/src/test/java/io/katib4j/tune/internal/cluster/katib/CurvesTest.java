package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.Address;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.proto.Observation;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.display.Exports;
import io.katib4j.tune.internal.display.ProgressTracker;
import io.katib4j.tune.internal.display.TextTable;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Histories and latest metrics with no claim, from a DB manager on loopback or one that takes a
 * relay pod.
 */
@Timeout(20)
class CurvesTest extends FakeKatib {
  private static final Duration WAIT = Duration.ofSeconds(5);
  private static final String BEHIND_A_SERVICE = "db.katib:6789";

  @Test
  void aRunningTrialShowsItsLatestValueWhichIsNoResult() throws Exception {
    try (EmbeddedDbManager db = EmbeddedDbManager.start()) {
      ClusterRun run = running(db.address());
      report(db, 1, "0.25");
      report(db, 2, "0.5");
      Snapshot snapshot = run.snapshot();
      TrialRecord trial = snapshot.trials().get(0);
      assertThat(Latest.of(trial)).containsExactly(Map.entry("loss", 0.5));
      assertThat(TextTable.render(snapshot))
          .contains("Latest: loss=0.5.", "No trial has an objective");
      assertThat(
              Json.MAPPER
                  .readTree(Exports.json(snapshot, run))
                  .at("/trials/0/latestMetrics/loss")
                  .asDouble())
          .isEqualTo(0.5);
      assertThat(trial.objective(snapshot.study().goal())).isNaN();
      assertThat(trial.values(snapshot.study().goal())).isEmpty();
      assertThat(snapshot.best()).isNull();

      ProgressTracker tracker = new ProgressTracker(api.clock);
      assertThat(tracker.next(snapshot).summary()).contains("1 running (at 0.5), 0 failed");
      assertThat(tracker.next(run.snapshot()).changed()).isFalse();
      report(db, 3, "0.125");
      api.clock.advance(LiveMetrics.INTERVAL);
      assertThat(tracker.next(run.snapshot()).changed()).isTrue();

      endTrial(1, "Succeeded");
      assertThat(run.snapshot().best().message()).isEmpty();
      assertThat(run.snapshot().best().objective(snapshot.study().goal())).isOne();
    }
  }

  @Test
  void rowsThatANewAttemptRemovesOrRewritesAreNotRemembered() throws Exception {
    try (EmbeddedDbManager db = EmbeddedDbManager.start();
        DbManagerClient client = DbManagerClient.connect("127.0.0.1", db.port())) {
      ClusterRun run = running(db.address());
      report(db, 9, "9");
      assertThat(latest(run)).containsEntry("loss", 9.0);
      client.delete("e-t1", WAIT);
      report(db, 1, "1");
      assertThat(latest(run)).containsEntry("loss", 1.0);
      assertThat(run.history(run.snapshot().trials().get(0), "loss"))
          .extracting(MetricPoint::value)
          .containsExactly(1.0);
      client.delete("e-t1", WAIT);
      assertThat(latest(run)).isEmpty();
    }
  }

  @Test
  void aWaitGoesOnWhileTheRelayHangsAndClosingRemovesWhatItMade() throws Exception {
    ClusterRun run = running(BEHIND_A_SERVICE);
    CountDownLatch hangs = new CountDownLatch(1);
    CompletableFuture<Void> over = new CompletableFuture<>();
    api.beforeReply(
        request -> {
          if (request.startsWith("GET pods/katib4j-relay-")) {
            hangs.countDown();
            over.join();
          }
        });
    try {
      run.poll(LiveMetrics.POD_AFTER);
      hangs.await();
      endTrial(1, "Succeeded");
      endExperiment();
      assertThat(later(run).state()).isEqualTo(ExperimentState.SUCCEEDED);
      assertThat(made()).hasSize(3);
      links.close();
      assertThat(made()).isEmpty();
    } finally {
      over.complete(null);
    }
    assertThatThrownBy(() -> run.history(run.snapshot().trials().get(0), "loss"))
        .hasMessageContaining("closed");
  }

  @Test
  void aPodIsTriedOnlyForALongTrialAndEverLessOften() throws Exception {
    ClusterRun run = running(BEHIND_A_SERVICE);
    api.refuse(
        (request, body) ->
            request.equals("POST pods")
                ? new FakeApi.Refusal(403, "maximum cpu usage per Container is 100m")
                : null);
    assertThat(run.snapshot().trials().get(0).message()).isEmpty();
    assertThat(api.requests).doesNotContain("POST pods");
    for (int i = 0; i < 10; i++) {
      api.clock.advance(LiveMetrics.POD_AFTER);
      assertThat(run.snapshot().trials().get(0).message())
          .contains("Cannot read its latest metrics", "LimitRange", "port-forward");
    }
    assertThat(api.requests).filteredOn("POST pods"::equals).hasSize(3);
    assertThat(made()).isEmpty();
    assertThat(run.poll(Duration.ZERO).obstacle()).isNull();
  }

  @Test
  void noPodTakesQuotaThatTrialsWaitFor() {
    ClusterRun run = running(BEHIND_A_SERVICE);
    startTrial(2);
    api.apply(
        "events/a",
        "{reason: FailedCreate, involvedObject: {kind: Job, name: e-t2}, message: exceeded quota}");
    api.clock.advance(LiveMetrics.POD_AFTER);
    assertThat(run.snapshot().notes()).anyMatch(note -> note.contains("over quota"));
    assertThat(run.snapshot().trials().get(0).message()).contains("trials need the quota");
    assertThat(api.requests).doesNotContain("POST pods");
  }

  @Test
  void theRelayEndsWithItsLeaseAndNeedsNoClaim() {
    ClusterRun run = running(BEHIND_A_SERVICE);
    List<JsonNode> created = new CopyOnWriteArrayList<>();
    api.refuse(
        (request, body) -> {
          if (request.matches("POST (pods|configmaps)")) {
            created.add(body);
          }
          return null;
        });
    assertThatThrownBy(() -> run.history(run.snapshot().trials().get(0), "loss"))
        .hasMessageContaining("Cannot read the history of e-t1");
    assertThat(created)
        .hasSize(2)
        .allMatch(
            each ->
                each.at("/metadata/ownerReferences/0/name").asText().startsWith("katib4j-lease-"));
    assertThat(created.get(1).toString())
        .contains("\"image\":\"image\"", "runAsNonRoot")
        .doesNotContain("laim", "podAffinity");
  }

  @Test
  void aConnectionIsKeptUntilItIsIdleOrBreaks() throws Exception {
    try (EmbeddedDbManager db = EmbeddedDbManager.start()) {
      DbLink link = links.to(kube, Address.parse(db.address()));
      DbManagerClient first = link.call(null, client -> client);
      link.closeIfIdle();
      assertThat(
              links
                  .to(kube, Address.parse(db.address()))
                  .<DbManagerClient>call(null, client -> client))
          .isSameAs(first);
      api.clock.advance(DbLink.IDLE);
      link.closeIfIdle();
      DbManagerClient second = link.call(null, client -> client);
      assertThat(second).isNotSameAs(first);
      report(db, 1, "1");
      second.close();
      assertThat(link.<List<Observation>>call(null, client -> client.get("e-t1", "loss", WAIT)))
          .hasSize(1);
    }
  }

  private ClusterRun running(String dbManager) {
    ClusterRun run =
        attach(
            FakeApi.yaml(
                ExperimentWriter.of(Fixtures.study(1, 1, null), Fixtures.settings(false), false)
                    .write(
                        "e", new Placement("image", "bundle", true, null, Set.of(), false, null, 0))
                    .toString()
                    .replace("127.0.0.1:1", dbManager)));
    startTrial(1);
    pod(1, "{phase: Running}");
    return run;
  }

  private Map<String, Double> latest(ClusterRun run) {
    api.clock.advance(LiveMetrics.INTERVAL);
    return Latest.of(run.snapshot().trials().get(0));
  }

  private List<String> made() {
    return Stream.<Kind<?>>of(Kind.JOB, Kind.CONFIG_MAP, Kind.POD)
        .<KubeObject>flatMap(kind -> kube.list(kind, Map.of()).stream())
        .map(KubeObject::name)
        .filter(name -> name.startsWith("katib4j-"))
        .toList();
  }

  private static void report(EmbeddedDbManager db, int second, String loss)
      throws DbManagerException {
    try (DbManagerClient client = DbManagerClient.connect("127.0.0.1", db.port())) {
      client.report(
          "e-t1",
          List.of(new Observation(FakeClock.START.plusSeconds(second).toString(), "loss", loss)),
          WAIT);
    }
  }
}
