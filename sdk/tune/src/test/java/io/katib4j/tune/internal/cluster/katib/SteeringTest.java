package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibTimeoutException;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.MetricStrategy;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a client changes in the cluster: budgets, the service and the trials' Jobs. */
@Timeout(20)
class SteeringTest extends FakeKatib {
  private static final long HOUR = 3_600_000;

  @Test
  void whenTheTimeIsUpOurServiceKeepsItsNameAndNoPod() throws Exception {
    ClusterRun run = run(Fixtures.study(9, 1, HOUR), true);
    startTrial(1);
    api.clock.advance(Duration.ofHours(2));
    assertThat(later(run).state()).isEqualTo(ExperimentState.RUNNING);
    endTrial(1, "Succeeded");
    Snapshot end = later(run);
    assertThat(end.state()).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(end.message()).contains("time budget");
    assertThat(api.get("deployments/e-random")).isNotNull();
    assertThat(api.get("jobs/e-katib4j")).isNull();
  }

  @Test
  void withKatibsServiceTimeLowersTheBudgetUnlessTheUserHasChangedIt() throws Exception {
    ClusterRun run = run(Fixtures.study(9, 1, HOUR), false);
    startTrial(1);
    api.clock.advance(Duration.ofHours(2));
    later(run);
    assertThat(run.snapshot().study().budget().maxTrials()).isEqualTo(2);
    run.setBudget(current -> current.budget().withMaxTrials(7).withParallelTrials(1));
    later(run);
    assertThat(run.snapshot().study().budget().maxTrials()).isEqualTo(7);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void katibIsMadeToFailAHopelessExperiment(boolean ownService) throws Exception {
    ClusterRun run = run(Fixtures.study(20, 1, null), ownService);
    for (int number = 1; number <= 8; number++) {
      assertThat(later(run).study().budget().maxFailedTrials()).isNull();
      startTrial(number);
      endTrial(number, "Failed");
    }
    later(run);
    assertThat(api.get("experiments/e").at("/spec/maxFailedTrialCount").asInt()).isEqualTo(8);
    api.apply("experiments/e", "status: {conditions: [{type: Failed, status: 'True'}]}");
    assertThat(run.snapshot().message())
        .contains("Every trial failed, so it ended after 8", "no luck");
  }

  @Test
  void aFiniteSpaceCutsKatibsBudgetAndNotTheUsers() {
    ClusterRun run =
        run(Fixtures.study(20, 5, null, Dimension.choice("x", List.of("0.1", "0.2"), true)), true);
    assertThat(kube.get(ExperimentView.KIND, "e").budget()).isEqualTo(new Budget(2, 2, null));
    for (int number = 1; number <= 2; number++) {
      startTrial(number);
      endTrial(number, "Succeeded");
    }
    endExperiment();
    run.setBudget(current -> new Budget(30, 2, null));
    assertThat(run.snapshot().message()).contains("every point");
  }

  @Test
  void aServiceThatIsGoneIsRestoredAndKatibIsNudged() throws Exception {
    ClusterRun run = run(Fixtures.study(9, 1, null), true);
    assertThat(later(run).notes()).isEmpty();
    api.remove("deployments/e-random");
    api.apply("suggestions/e", "spec: {requests: 1}");
    assertThat(later(run).notes())
        .anyMatch(note -> note.contains("was gone, so it has been restored"));
    assertThat(api.get("deployments/e-random").at("/metadata/ownerReferences/0/kind").asText())
        .isEqualTo("Experiment");
    api.remove("pods/host");
    later(run);
    assertThat(api.requests).doesNotContain("PATCH suggestions/e");
    playControllers();
    later(run);
    assertThat(api.requests).contains("PATCH suggestions/e");
  }

  @Test
  void katibsServiceIsTurnedIntoOursInPlace() throws Exception {
    ClusterRun run = run(Fixtures.study(9, 1, null), true);
    JsonNode selector = api.get("services/e-random").at("/spec/selector");
    api.remove("deployments/e-random");
    api.remove("services/e-random");
    api.apply(
        "deployments/e-random",
        "spec: {selector: {matchLabels: {by: katib}}, template: {spec: {serviceAccountName:"
            + " theirs}}}");
    api.apply("services/e-random", "spec: {selector: {by: katib}}");
    assertThat(later(run).notes()).anyMatch(note -> note.contains("Katib had put its own"));
    assertThat(api.get("services/e-random").at("/spec/selector")).isEqualTo(selector);
    assertThat(api.get("deployments/e-random").at("/spec/template").toString())
        .contains("SuggestionMain", "\"by\":\"katib\"")
        .doesNotContain("theirs");
    assertThat(api.requests).noneMatch(request -> request.startsWith("DELETE"));
  }

  @Test
  void aServiceThatKatibRemovesAtTheEndStaysAway() throws Exception {
    ClusterRun run = run(Fixtures.study(1, 1, null), true);
    startTrial(1);
    api.beforeReply(
        request -> {
          if (request.equals("GET deployments/e-random")) {
            endExperiment();
            api.remove("services/e-random");
          }
        });
    assertThat(later(run).notes()).noneMatch(note -> note.contains("restored"));
    assertThat(api.get("services/e-random")).isNull();
  }

  @Test
  void stopAlsoHoldsTheTrialThatStartsMeanwhileAndItsPauseCostsNoTime() {
    ClusterRun run = run(Fixtures.study(9, 1, HOUR), true);
    startTrial(1);
    api.apply("jobs/e-t1", "spec: {}");
    keepPlayingControllers(
        request -> {
          if (request.equals("PATCH jobs/e-t1")) {
            endTrial(1, "Succeeded");
            startTrial(2);
            api.apply("jobs/e-t2", "spec: {}");
          }
        });
    run.stop();
    assertThat(api.get("jobs/e-t2").at("/spec/suspend").asBoolean()).isTrue();
    assertThat(run.snapshot().state()).isEqualTo(ExperimentState.INTERRUPTED);
    assertThat(run.snapshot().trials())
        .extracting(TrialRecord::state)
        .containsExactly(TrialState.SUCCEEDED, TrialState.PENDING);

    api.clock.advance(Duration.ofDays(1));
    api.requests.clear();
    run.resume();
    assertThat(api.requests)
        .as("the host comes first")
        .containsSubsequence("POST jobs", "PATCH jobs/e-t2", "PATCH experiments/e");
    assertThat(api.get("jobs/e-t2").at("/spec/suspend").asBoolean()).isFalse();
    assertThat(api.get("deployments/e-random").toString())
        .containsPattern("pausedMillis.{3}864\\d{5}");
    api.clock.advance(Duration.ofMinutes(20));
    assertThat(run.snapshot().budgetLeft())
        .isBetween(Duration.ofMinutes(35), Duration.ofMinutes(40));
    endTrial(2, "Succeeded");
    assertThat(run.snapshot().state()).isEqualTo(ExperimentState.RUNNING);
  }

  @Test
  void aResumeWhoseHostCannotStartLeavesItStopped() {
    ClusterRun run = run(Fixtures.study(9, 1, null), true);
    startTrial(1);
    api.apply("jobs/e-t1", "spec: {}");
    api.remove("pods/host");
    run.stop();

    assertThatThrownBy(run::resume).isInstanceOf(KatibTimeoutException.class);
    assertThat(api.get("jobs/e-t1").at("/spec/suspend").asBoolean()).isTrue();
    assertThat(api.get("jobs/e-katib4j")).isNull();
    assertThat(run.snapshot().state()).isEqualTo(ExperimentState.INTERRUPTED);
  }

  @Test
  void trialsGiveWayToAHostThatTheQuotaKeepsOut() throws Exception {
    ClusterRun run = run(Fixtures.study(9, 3, null), true);
    for (int number = 1; number <= 3; number++) {
      startTrial(number);
      api.apply("jobs/e-t" + number, "spec: {}");
      if (number < 3) {
        pod(number, "{phase: Pending}");
        api.apply(
            "pods/p" + number,
            "metadata: {creationTimestamp: '2030-01-0" + number + "T00:00:00Z'}");
      }
    }
    api.remove("pods/host");
    api.apply(
        "events/a",
        "{reason: FailedCreate, involvedObject: {kind: Job, name: e-katib4j, uid: '"
            + kube.get(Kind.JOB, "e-katib4j").uid()
            + "'}, message: exceeded quota}");
    later(run);
    assertThat(suspended()).as("its last pod may still be ending").isEmpty();

    assertThat(later(run).notes()).anyMatch(note -> note.contains("some trials are held"));
    api.remove("pods/p2");
    later(run);
    assertThat(suspended()).containsExactlyInAnyOrder("e-t2", "e-t3");

    playControllers();
    later(
        new ClusterRun(kube, Fixtures.settings(false), links, kube.get(ExperimentView.KIND, "e")));
    assertThat(suspended()).as("by another client").isEmpty();
  }

  private List<String> suspended() {
    return kube.list(Kind.JOB, Map.of()).stream()
        .filter(job -> job.isSuspended())
        .map(job -> job.name())
        .toList();
  }

  @Test
  void anEarlierFormatIsSteeredOnlyWhileItsOwnJarsCanServeIt() {
    ClusterRun run = run(Fixtures.study(9, 1, null), true);
    keepPlayingControllers(request -> {});
    api.apply("experiments/e", "metadata: {annotations: {katib4j.io/format: '3'}}");
    run.stop();
    run.resume();
    run.stop();
    api.remove("secrets/e-katib4j");
    assertThatThrownBy(run::resume).hasMessageContainingAll("format 3", "startFrom");

    api.apply("experiments/e", "metadata: {annotations: {katib4j.io/format: '2'}}");
    run.stop();
    assertThat(api.get("deployments/e-random").at("/spec/replicas").asInt(-1)).isZero();
    api.remove("deployments/e-random");
    assertThatThrownBy(run::resume).hasMessageContainingAll("format 2", "startFrom");
  }

  @Test
  void stopDoesNotWaitForOurServiceButTakesItsPod() {
    ClusterRun run = run(Fixtures.study(9, 1, null), true);
    api.apply("suggestions/e", "spec: {requests: 1}");
    keepPlayingControllers(request -> {});
    run.stop();
    assertThat(api.get("jobs/e-katib4j")).isNull();
    run.resume();
    assertThat(api.get("jobs/e-katib4j")).isNotNull();
    assertThat(api.requests).contains("PATCH suggestions/e");
  }

  @Test
  void aRenderedExperimentIsSubmittedAfterItsServiceAndUnderANewKey() {
    ObjectNode rendered = Fixtures.experiment(Fixtures.study(1, 1, null), true);
    keepPlayingControllers(request -> {});
    ExperimentView created =
        new Submission(kube, Fixtures.settings(false))
            .submit(rendered, List.of(FakeApi.yaml("data: {objective: AA==}")));
    assertThat(api.requests).containsSubsequence("POST deployments", "POST experiments");
    assertThat(api.get("experiments/e").toString())
        .doesNotContain(new ExperimentView(rendered).key());
    assertThat(kube.get(Kind.DEPLOYMENT, "e-random").ownerUid()).isEqualTo(created.uid());
  }

  @Test
  void stopSaysWhatItCannotHold() {
    ClusterRun run = run(Fixtures.study(9, 1, null), false);
    assertThatThrownBy(run::stop)
        .isInstanceOf(KatibTimeoutException.class)
        .hasMessageContainingAll("Cannot be sure", "waiting for its suggestion service");
    api.apply("experiments/e", "spec: {trialTemplate: {trialSpec: {kind: PyTorchJob}}}");
    assertThatThrownBy(run::stop).hasMessageContaining("PyTorchJob");
  }

  @Test
  void aServiceThatDoesNotStartLeavesNothingAndMakesNoExperiment() {
    Study study = Fixtures.study(1, 1, null);
    HostPod service =
        new HostPod(kube, new ExperimentView(Fixtures.experiment(study, true)), study);
    assertThatThrownBy(
            () ->
                service.startWith(
                    () -> {
                      throw new AssertionError();
                    },
                    Duration.ofSeconds(10)))
        .isInstanceOf(KatibTimeoutException.class)
        .hasMessageContainingAll("Cannot start the experiment", "not been made yet");
    assertThat(
            Stream.of(Kind.DEPLOYMENT, Kind.SERVICE, Kind.JOB, Kind.SECRET)
                .flatMap(kind -> kube.list(kind, Map.of()).stream()))
        .isEmpty();
  }

  @Test
  void anothersServiceOfTheSameNameIsLeftAlone() {
    Study study = Fixtures.study(1, 1, null);
    api.apply("deployments/e-random", "spec: {}");
    assertThat(
            new HostPod(kube, new ExperimentView(Fixtures.experiment(study, true)), study)
                .startWith(
                    () -> {
                      throw new AssertionError();
                    },
                    Duration.ofSeconds(10)))
        .isNull();
    assertThat(api.get("deployments/e-random")).isNotNull();
    assertThat(api.get("services/e-random")).isNull();
  }

  @Test
  void aGoalThatAStoppedTrialCouldFakeIsOurServicesToJudge() {
    Study plain =
        Studies.with(
            Fixtures.study(9, 1, null),
            new Goal("loss", false, 1.0, List.of(), Map.of("loss", MetricStrategy.LATEST)),
            null,
            List.of());
    Study study =
        new Study(
            "e",
            plain.dimensions(),
            Map.of(),
            plain.goal(),
            plain.algorithm(),
            plain.budget(),
            plain.limits(),
            new Stopping(Stopping.Rule.HALVING, 1, 3),
            List.of(),
            plain.resources());
    assertThat(Fixtures.experiment(plain, true).at("/spec/objective").has("goal")).isTrue();
    ClusterRun run = run(study, true);
    assertThat(api.get("experiments/e").at("/spec/objective").has("goal")).isFalse();
    startTrial(1);
    endTrial(1, "Succeeded");
    assertThat(run.snapshot().message()).contains("goal");
  }

  @Test
  void aBudgetChangeLeavesAnotherClientsAlone() {
    run(Fixtures.study(9, 1, null), false)
        .setBudget(
            study -> {
              api.apply("experiments/e", "spec: {parallelTrialCount: 4}");
              return new Budget(20, 1, null);
            });
    assertThat(kube.get(ExperimentView.KIND, "e").budget()).isEqualTo(new Budget(20, 4, null));
  }
}
