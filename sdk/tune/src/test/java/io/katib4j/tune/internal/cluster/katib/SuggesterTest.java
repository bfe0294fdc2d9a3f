package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Points;
import io.katib4j.proto.SuggestionReply;
import io.katib4j.proto.SuggestionRequest;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Manifests;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.host.PodHost;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our suggestion service, asked as Katib's controller asks it. */
class SuggesterTest {
  private static final List<String> TEXTS = List.of("adam w", "a,\"b\" $(C) 100%");

  private final FakeClock clock = new FakeClock();
  private final List<SuggestionRequest.PastTrial> trials = new ArrayList<>();

  @TempDir Path store;
  private PodHost host;
  private ServiceConfig config;
  private Budget budget;
  private int given;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "auto",
        "random",
        "grid",
        "sobol",
        "tpe",
        "multivariate-tpe",
        "cmaes",
        "bayesianoptimization",
        "hyperband"
      })
  void withANewPodForEachTrialItTriesWhatAnInProcessSearchDoes(String name) throws IOException {
    Algorithm algorithm = Algorithm.named(name).seed(5);
    TuneSpec spec =
        TuneSpec.builder("e")
            .parameter(
                "x", name.equals("grid") ? Search.uniform(0, 1, 0.1) : Search.logUniform(1e-5, 1))
            .parameter("epochs", Search.integer(1, 9))
            .parameter("text", Search.choice(TEXTS))
            .tryFirst(Map.of("x", 0.5, "epochs", 9, "text", TEXTS.get(1)))
            .maximize("loss")
            .maxTrials(25)
            .algorithm(
                name.equals("hyperband")
                    ? algorithm.setting("r_l", 9).setting("resource_name", "epochs")
                    : algorithm)
            .build();
    List<Map<String, String>> expected;
    try (KatibClient katib = KatibClient.inProcess()) {
      Experiment experiment =
          katib.tune(spec, trial -> trial.reportMetric("loss", score(trial.parameters()))).quiet();
      experiment.await();
      expected = experiment.suggestions();
    }
    ExperimentView rendered =
        new ExperimentView(
            FakeApi.yaml(
                Manifests.render(spec, trial -> {}, ClusterOptions.builder().build())
                    .split("(?m)^---\n", -1)[1]));
    ExperimentReader reader = serve(rendered);
    List<Map<String, String>> tried = new ArrayList<>();
    while (tried.size() < 25) {
      Map.Entry<String, Map<String, String>> trial =
          Iterables.getOnlyElement(accept(pod().answer(request(1))).entrySet());
      Map<String, String> values = reader.parameters(trial.getValue());
      tried.add(values);
      if (tried.size() % 2 == 0) {
        end(trial.getKey(), trial.getValue(), score(values));
      } else {
        // Only the host has this result.
        run(trial.getKey(), score(values));
        trials.add(new Past(trial.getKey(), trial.getValue(), true, false, Map.of(), 1, 2));
      }
    }
    assertThat(tried).isEqualTo(expected);
    assertThat(trials.get(0).parameters())
        .containsEntry("x", "0.5")
        .containsEntry("text", "a%2C%22b%22 %24(C) 100%");
    assertThat(trials.get(24).name()).matches("e-t25-\\w{8}");
  }

  @Test
  void aLostReplyIsGivenAgainEvenIfATrialHasEndedSince() throws IOException {
    serve(
        Fixtures.study(50, 3, null)
            .withAlgorithm(new AlgorithmSpec("tpe", Map.of("random_state", "1"))));
    Suggester pod = pod();
    accept(pod.answer(request(12)))
        .forEach((name, values) -> end(name, values, Double.parseDouble(values.get("x"))));
    Map<String, Map<String, String>> running = accept(pod.answer(request(1)));
    SuggestionReply lost = pod.answer(request(1));
    assertThat(pod().answer(request(1)).trials()).isEqualTo(lost.trials());
    running.forEach((name, values) -> end(name, values, -9));

    assertThat(pod().answer(request(2)).trials()).hasSize(2).containsAllEntriesOf(lost.trials());
  }

  @Test
  void aResultCountsBeforeKatibHasItUnlessKatibThenFailsTheTrial() throws IOException {
    serve(
        Studies.with(
            Fixtures.study(9, 2, null),
            new Goal("loss", false, 1.0, List.of(), Map.of()),
            null,
            List.of()));
    Map<String, String> values = accept(pod().answer(request(1))).get(config.trialName(1));
    run(config.trialName(1), 0.5);
    trials.add(new Past(config.trialName(1), values, false, false, Map.of(), 1, 0));
    assertThat(pod().answer(request(1)).refusal()).contains("reached its goal");

    trials.set(0, new Past(config.trialName(1), values, true, true, Map.of(), 1, 2));
    assertThat(pod().answer(request(1)).trials()).hasSize(1);
    assertThat(new DiskArchive(store).read(true).trials())
        .extracting(TrialRecord::state)
        .containsExactly(TrialState.FAILED, TrialState.PENDING);
  }

  @Test
  void aHostThatHasLostItsStoreGoesOnFromKatibsWord(@TempDir Path other) throws IOException {
    serve(Fixtures.study(9, 1, null, Dimension.choice("x", List.of("a", "b", "c"), false)));
    Map<String, Map<String, String>> all = new HashMap<>(accept(pod().answer(request(2))));
    all.forEach((name, values) -> end(name, values, 1));
    store = other;
    host = null;
    all.putAll(accept(pod().answer(request(1))));

    assertThat(all.values()).hasSize(3).doesNotHaveDuplicates();
  }

  @Test
  void aNewPodRepeatsNoPointThatKatibHasYetToMakeATrialOf() throws IOException {
    serve(
        Fixtures.study(
            50, 3, null, new Dimension("x", Dimension.Kind.INT, 1, 6, 1.0, false, List.of())));
    Map<String, Map<String, String>> all = new HashMap<>();
    for (int i = 0; i < 3; i++) {
      all.putAll(accept(pod().answer(request(2))));
    }
    assertThat(all.values()).hasSize(6).doesNotHaveDuplicates();
    assertThat(pod().answer(request(1)).refusal()).contains("Lower maxTrialCount to 6");
    given--;
    assertThat(pod().answer(request(1)).trials()).as("after Katib has deleted the last").hasSize(1);
  }

  @Test
  void trialsOfKatibsOwnServiceCountAndAreNotRepeated() throws IOException {
    serve(Fixtures.study(9, 1, null, Dimension.choice("x", List.of("a", "b", "c"), false)));
    end("e-k2j4h5g6", Map.of("x", "a"), 1);
    end("e-t9-00000000", Map.of("x", "c"), 1);
    given = 2;
    assertThat(pod().answer(request(1)).trials())
        .isEqualTo(Map.of(config.trialName(3), Map.of("x", "b")));
  }

  @Test
  void noTrialStartsOnceTheTimeIsUp() throws IOException {
    serve(Fixtures.study(9, 2, 60_000L));
    accept(pod().answer(request(1)))
        .forEach(
            (name, values) ->
                trials.add(new Past(name, values, false, false, Map.of(), clock.millis(), 0)));
    clock.advance(Duration.ofSeconds(59));
    assertThat(pod().answer(request(1)).refusal()).isNull();
    clock.advance(Duration.ofSeconds(1));
    assertThat(pod().answer(request(1)).refusal()).contains("time budget");
    config =
        new ServiceConfig(
            config.name(), config.key(), config.spec(), false, 5_000, config.timeMillis());
    assertThat(pod().answer(request(1)).refusal()).isNull();
  }

  @Test
  void noTrialStartsAfterEightFailuresUnlessTheUserHasSetALimit() throws IOException {
    serve(Fixtures.study(20, 1, null));
    accept(pod().answer(request(8)))
        .forEach(
            (name, values) ->
                trials.add(
                    new Past(name, values, true, true, Map.of("loss", "unavailable"), 1, 2)));
    assertThat(pod().answer(request(1)).refusal()).contains("Every trial failed");
    config = new ServiceConfig(config.name(), config.key(), config.spec(), true, 0, null);
    assertThat(pod().answer(request(1)).trials()).hasSize(1);
  }

  private static double score(Map<String, String> values) {
    return Double.parseDouble(values.get("epochs")) / 9
        - Math.abs(Double.parseDouble(values.get("x")) - 0.01)
        - TEXTS.indexOf(values.get("text"));
  }

  private void serve(Study study) {
    serve(new ExperimentView(Fixtures.experiment(study, true)));
  }

  private ExperimentReader serve(ExperimentView experiment) {
    ExperimentReader reader = new ExperimentReader(experiment);
    config = ServiceConfig.of(experiment, reader.first());
    budget = experiment.budget();
    return reader;
  }

  private Suggester pod() throws IOException {
    Study study = StoredSpec.fromJson(config.spec());
    if (host == null) {
      DiskArchive.onClaim(store, study);
    }
    host = new PodHost(study, new EarlyStopper(study), store, config::numberOf, true);
    return new Suggester(config, host, clock);
  }

  /** Has a trial's pod tell the host of its result. */
  private void run(String trial, double loss) throws IOException {
    Journal journal = new Journal("loss", null);
    journal.add("loss", 1, 1, Points.DOUBLE, Double.doubleToLongBits(loss));
    host.study.goal().scoring().conclude(journal, false, 0, false, null);
    host.begin(trial, "a", 0);
    host.send(new Host.Parcel(trial, "a", 0, 0, journal.log().read(0, 999), -1, -1));
    host.tell(
        new FileService.Pass(trial, 0, "p", "a"), 0, new byte[0], new FileService.Ending(0, ""));
  }

  private SuggestionRequest request(int wanted) {
    return new Request(
        wanted, given, budget.maxTrials(), budget.parallelTrials(), Map.of(), trials);
  }

  private Map<String, Map<String, String>> accept(SuggestionReply reply) {
    assertThat(reply.refusal()).isNull();
    given += reply.trials().size();

    return reply.trials();
  }

  private void end(String name, Map<String, String> values, double loss) {
    trials.add(new Past(name, values, true, false, Map.of("loss", Double.toString(loss)), 1, 2));
  }

  private record Request(
      int wanted,
      int given,
      int maxTrials,
      int parallelTrials,
      Map<String, String> settings,
      List<SuggestionRequest.PastTrial> trials)
      implements SuggestionRequest {}

  private record Past(
      String name,
      Map<String, String> parameters,
      boolean hasEnded,
      boolean hasFailed,
      Map<String, String> metrics,
      long startedMillis,
      long finishedMillis)
      implements SuggestionRequest.PastTrial {}
}
