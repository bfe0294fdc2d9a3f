package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.ExperimentNotFoundException;
import io.katib4j.Katib;
import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.MetricsReporter;
import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.TrialStoppedException;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** What every backend does with the same spec and objective. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class BackendContract {
  private static final List<String> AWKWARD =
      List.of(
          "it's \"quoted\" \\ $(HOME) ${trialParameters.x}",
          "two\nlines, größe 数 \uD83D\uDE00",
          "");

  /** The names that the test on this thread has used. */
  private static final ThreadLocal<Set<String>> NAMES = ThreadLocal.withInitial(HashSet::new);

  protected KatibClient katib;

  enum Shape {
    ROUND
  }

  protected abstract KatibClient connect() throws Exception;

  /** Returns whether trials have a JVM of their own, to which the spec's environment applies. */
  protected boolean startsJvms() {
    return true;
  }

  protected boolean usesOurSamplers() {
    return true;
  }

  /** Returns a file that a trial can wait for. */
  protected Path gate(Path folder) {
    return folder.resolve("gate");
  }

  /** Makes that file appear to one of the experiment's trials. */
  protected void open(Experiment experiment, int trial, Path gate) throws Exception {
    Files.createFile(gate);
  }

  protected abstract void assertNothingRuns(Experiment experiment) throws Exception;

  @BeforeAll
  void start() throws Exception {
    katib = connect();
  }

  @AfterAll
  void close() {
    katib.close();
  }

  protected static TuneSpec.Builder spec(String name, int trials) {
    NAMES.get().add(name);
    return Rig.spec(name, trials);
  }

  /** Frees what the experiment of this name still holds. */
  protected void discard(String name) throws Exception {}

  @AfterEach
  void discardThisTestsExperiments() throws Exception {
    for (String name : NAMES.get()) {
      discard(name);
    }
    NAMES.remove();
  }

  @Test
  void valuesFilesAndMetricsMakeTheRoundTrip(@TempDir Path folder) throws Exception {
    Files.writeString(Files.createDirectories(folder.resolve("sub dir")).resolve("a.txt"), "7");
    Files.createDirectories(folder.resolve("empty"));
    double captured = 100;
    String expected = startsJvms() ? AWKWARD.get(0).replace("trialParameters", "other") : null;
    TuneSpec spec =
        spec("round-trip", 3)
            .parameter("lr", Search.logUniform(1e-6, 1e-2))
            .parameter("stepped", Search.uniform(0.15, 1, 0.2))
            .parameter("size", Search.integer(3, 20, 5))
            .parameter("text", Search.choice(AWKWARD))
            .parameter("flag", Search.choice(true, false))
            .parameter("shape", Search.choice(Shape.ROUND))
            .constant("fixed", AWKWARD.get(1))
            .file("data", folder)
            .env("GREETING", AWKWARD.get(0).replace("trialParameters", "other"))
            .additionalMetrics("text", "sum")
            .parallelTrials(3)
            .build();
    Experiment experiment =
        katib.tune(
            spec,
            trial -> {
              String greeting = System.getenv("GREETING");
              if (!Objects.equals(greeting, expected)
                  || !trial.getString("fixed").equals(AWKWARD.get(1))
                  || trial.getEnum("shape", Shape.class) != Shape.ROUND
                  || !Files.isDirectory(trial.file("data").resolve("empty"))) {
                throw new AssertionError(greeting + trial.parameters());
              }
              double fromFile =
                  Double.parseDouble(Files.readString(trial.file("data").resolve("sub dir/a.txt")));
              trial.reportMetric("undeclared", -7);
              trial.reportMetric("loss", trial.getDouble("x") + 1);
              Katib.reportMetric("loss", trial.getDouble("x"));
              trial.reportMetrics(
                  Map.of("loss", 5, "text", trial.getString("text").hashCode(), "sum", 1e9));
              Runnable summing =
                  () ->
                      Katib.reportMetric(
                          "sum",
                          captured
                              + fromFile
                              + trial.getDouble("lr")
                              + trial.getDouble("stepped")
                              + trial.getInt("size"));
              Thread helper = new Thread(trial.wrap(summing));
              helper.start();
              helper.join();
              Files.writeString(trial.outputDirectory().resolve("model"), trial.name());
            });
    List<String> told = new ArrayList<>();
    ExperimentResult result =
        experiment
            .onProgress(progress -> progress.finished().forEach(trial -> told.add(trial.name())))
            .await();

    assertThat(result.state()).as("%s", result).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(result.trials())
        .hasSize(3)
        .extracting(TrialResult::name)
        .containsExactlyInAnyOrderElementsOf(told);
    for (TrialResult trial : result.trials()) {
      double x = trial.getDouble("x");
      assertThat(trial.state()).as(trial.message()).isEqualTo(TrialState.SUCCEEDED);
      assertThat(trial.getDouble("lr")).isBetween(1e-6, 1e-2);
      assertThat(trial.getString("stepped")).isIn("0.15", "0.35", "0.55", "0.75", "0.95");
      assertThat(trial.getInt("size")).isIn(3, 8, 13, 18);
      assertThat(trial.getString("text")).isIn(AWKWARD);
      assertThat(trial.metrics())
          .containsExactly(
              entry("loss", x),
              entry("text", (double) trial.getString("text").hashCode()),
              entry(
                  "sum",
                  107 + trial.getDouble("lr") + trial.getDouble("stepped") + trial.getInt("size")));
      assertThat(result.best().objective()).isLessThanOrEqualTo(trial.objective());
    }
    TrialResult best = result.best();
    assertThat(best.history("loss"))
        .extracting(MetricPoint::value)
        .containsExactly(best.objective() + 1, best.objective(), 5.0);
    assertThat(best.history("undeclared")).extracting(MetricPoint::value).containsExactly(-7.0);
    assertThat(best.histories())
        .containsOnlyKeys("loss", "sum", "text", "undeclared")
        .allSatisfy((metric, points) -> assertThat(points).isEqualTo(best.history(metric)));
    assertThat(best.outputDirectory().resolve("model")).hasContent(best.name());
    assertThat(experiment.suggestions())
        .containsExactlyInAnyOrderElementsOf(
            result.trials().stream().map(TrialResult::parameters).toList());
    assertThat(experiment.events()).anyMatch(event -> event.contains(best.name()));
    assertThat(katib.get("round-trip").result().best().parameters()).isEqualTo(best.parameters());
  }

  @Test
  void repeatsRulesAndABaselineRunAsInAnOptimizer() {
    TuneSpec spec =
        spec("repeats", 5).build().toBuilder()
            .parameter("x", Search.integer(1, 2))
            .parameter("gc", Search.choice("G1"))
            .rule("x != 2")
            .baseline(Map.of("x", Integer.MAX_VALUE, "gc", "a \"new\" one"))
            .additionalMetrics("seed", "repeat")
            .repeats(2)
            .parallelTrials(2)
            .build();
    if (!usesOurSamplers()) {
      assertThatThrownBy(() -> katib.tune(spec, BackendContract::reportX))
          .hasMessageContaining("cannot honour baseline or repeats or rule");
      return;
    }

    ExperimentResult result =
        katib
            .tune(
                spec,
                trial ->
                    trial.reportMetrics(
                        Map.of(
                            "loss",
                                trial.getDouble("x")
                                    + trial.getString("gc").length()
                                    + trial.repeat(),
                            "seed", trial.seed(),
                            "repeat", trial.repeat())))
            .await(Duration.ofMinutes(4));

    assertThat(result.message()).isEqualTo("It tried every point of the search space.");
    assertThat(result.ranking())
        .extracting(each -> each.getString("gc"))
        .containsExactly("G1", "a \"new\" one");
    assertThat(result.ranking().get(0).mean()).isCloseTo(3.5, within(1e-3));
    assertThat(result.toString()).contains("It beats the baseline");
    assertThat(result.trials())
        .hasSize(4)
        .allMatch(
            each ->
                each.metrics().get("repeat") == each.repeat()
                    && each.metrics().get("seed") == each.seed());
    assertThat(result.trials().get(0).seed()).isEqualTo(Optimizer.create(spec).ask().seed());
    assertThat(result.trials().stream().map(TrialResult::seed).distinct()).hasSize(2);
  }

  @Tag("slow")
  @Test
  void aTimeoutRunsTheTasksOfOnStop() {
    TrialResult trial =
        katib
            .tune(
                spec("on-stop", 1).trialTimeout(Duration.ofSeconds(startsJvms() ? 15 : 1)).build(),
                each -> {
                  Path marker = each.outputDirectory().resolve("cancelled");
                  each.onStop(marker.toFile()::mkdir);
                  Thread.sleep(Long.MAX_VALUE);
                })
            .await()
            .trials()
            .get(0);

    assertThat(trial.message()).contains("timed out");
    Waits.until(() -> assertThat(trial.outputDirectory().resolve("cancelled")).exists());
  }

  @Test
  void flagsAndVariablesTakeEachTrialsValues() {
    TuneSpec spec =
        spec("flags", 3).build().toBuilder()
            .parameter("x", Search.integer(3, 3))
            .parameter("gc", Search.choice("Serial", "Parallel", "NoSuch"))
            .parameter("text", Search.choice(AWKWARD.get(0)).when("gc", "Serial"))
            .jvmOptions("-XX:+Use${trialParameters.gc}GC", "-Dtext=${trialParameters.text}")
            .env("TEXT", "${trialParameters.x} ${trialParameters.text}")
            .parallelTrials(startsJvms() && usesOurSamplers() ? 2 : 3)
            .reuseJvms(true)
            .build();
    Objective objective =
        trial -> {
          String text = trial.has("text") ? trial.getString("text") : null;
          if (!ManagementFactory.getRuntimeMXBean()
                  .getInputArguments()
                  .contains("-XX:+Use" + trial.getString("gc") + "GC")
              || !Objects.equals(System.getProperty("text"), text)
              || !Objects.equals(System.getenv("TEXT"), text == null ? null : "3 " + text)) {
            throw new AssertionError(System.getenv("TEXT") + System.getProperty("text"));
          }
          trial.reportMetric("loss", 1);
        };
    if (!startsJvms()) {
      assertThatThrownBy(() -> katib.tune(spec, objective))
          .hasMessageContaining("KatibClient.local()");
      return;
    }

    assertThat(katib.tune(spec, objective).await().trials())
        .hasSize(3)
        .allSatisfy(
            trial ->
                assertThat(trial.state() + " " + trial.message())
                    .startsWith(
                        trial.getString("gc").equals("NoSuch")
                            ? "FAILED The trial's JVM did not start: Unrecognized VM option"
                                + " 'UseNoSuchGC'"
                            : "SUCCEEDED"));
  }

  @Test
  void aCommandAndAJvmThatItStartsReport(@TempDir Path folder) throws Exception {
    Path app = Files.createDirectories(folder.resolve("app"));
    for (Path jar : Checkout.CORE_PATH) {
      Files.copy(jar, app.resolve(jar.getFileName()));
    }
    Command.compile(
        Files.writeString(
            folder.resolve("Child.java"),
            """
            import io.katib4j.Katib;
            class Child {
              public static void main(String[] args) {
                System.out.print("no end of line");
                Katib.reportMetrics(java.util.Map.of("loss", Katib.parameters().getDouble("x"), "a b", 0.1f), 7);
              }
            }
            """),
        Checkout.CORE_PATH,
        app);
    Files.writeString(
        app.resolve("run.sh"),
        """
        echo "step=5 loss=2"
        java -XX:TieredStopAtLevel=1 -cp "$1:$1/*" Child
        echo "$2" >"$KATIB4J_OUTPUT/seed"
        """);

    TrialResult trial =
        katib
            .tune(
                spec("command", 1).file("app", app).build(),
                Objective.command(
                    "sh", "${trialFiles.app}/run.sh", "${trialFiles.app}", "${trial.seed}"))
            .await()
            .best();

    assertThat(trial.objective()).isEqualTo(trial.getDouble("x"));
    assertThat(trial.history("loss")).extracting(MetricPoint::step).containsExactly(5L, 7L);
    assertThat(trial.history("a b")).extracting(MetricPoint::value).containsExactly(0.1);
    assertThat(trial.outputDirectory().resolve("seed")).hasContent(Long.toString(trial.seed()));
    assertThat(trial.log())
        .contains(startsJvms() ? "loss=2\nno end of line" : "")
        .doesNotContain("a b");
  }

  @Test
  void eachFailureHasItsReason() {
    Objective objective =
        trial -> {
          String fault = trial.getString("fault");
          trial.reportMetric(
              fault.equals("misnamed") ? "logs" : "loss", fault.equals("nan") ? Double.NaN : 1);
          if (fault.equals("throws")) {
            trial.getDouble("fualt");
          }
        };
    List<Experiment> started =
        Stream.of("throws", "misnamed", "nan")
            .map(fault -> katib.tune(spec(fault, 1).constant("fault", fault).build(), objective))
            .toList();
    Map<String, TrialResult> trials =
        started.stream()
            .collect(Collectors.toMap(Experiment::name, each -> each.await().trials().get(0)));
    assertThat(trials.get("throws").message())
        .contains(
            "IllegalArgumentException",
            "[x, fault]",
            "Did you mean",
            "at io.katib4j.compat.backend.BackendContract");
    assertThat(trials.get("throws").objective()).isNaN();
    assertThat(trials.get("misnamed").message())
        .contains("\"loss\" was never reported", "\"logs\"", "Objective.scored");
    assertThat(trials.get("nan").message()).contains("never finite");
    assertThat(trials.values()).allMatch(trial -> trial.state() == TrialState.FAILED);
    assertThat(started).allMatch(each -> each.result().state() == ExperimentState.FAILED);
  }

  @Tag("slow")
  @Test
  void zeroFailedTrialsActsAsOne() {
    ExperimentResult result =
        katib.tune(spec("doomed", 5).maxFailedTrials(0).build(), new Throwing("no luck")).await();
    assertThat(result.state()).isEqualTo(ExperimentState.FAILED);
    assertThat(result.trials()).hasSize(1);
    assertThatThrownBy(result::best)
        .isInstanceOf(KatibException.class)
        .hasMessageContaining("no luck");
  }

  @Tag("slow")
  @Test
  void theGoalEndsItAndRunningTrialsStillFinish() {
    TuneSpec spec = spec("goal", 9).goal(2).parallelTrials(2).build();
    ExperimentResult result =
        katib
            .tune(
                spec,
                trial -> {
                  // So that one is still running when the other reaches the goal.
                  Thread.sleep((long) (trial.getDouble("x") * 4_000));
                  reportX(trial);
                })
            .await();
    assertThat(result.message()).contains("goal");
    assertThat(result.trials())
        .hasSize(2)
        .allMatch(trial -> trial.objective() == trial.getDouble("x"));
  }

  @Tag("slow")
  @Test
  void aTakenNameKeepsItsResultsAndABudgetCanGrow() {
    Experiment first = katib.tune(spec("taken", 1).build(), BackendContract::reportX);
    String firstTrial = first.await().best().name();
    Experiment second = katib.tune(spec("taken", 1).build(), Objective.scored(trial -> -1));
    assertThat(second.name()).isEqualTo("taken-2");
    TrialResult scored = second.await().best();
    assertThat(scored.objective()).isEqualTo(-1);

    ExperimentResult more = katib.get("taken").setMaxTrials(2).await();
    assertThat(more.trials())
        .hasSize(2)
        .allMatch(trial -> trial.objective() == trial.getDouble("x"));
    assertThat(more.trials().get(0).name()).isEqualTo(firstTrial);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> first.setParallelTrials(3))
        .withMessageContaining("at most maxTrials");

    assertThat(katib.list()).contains("taken", "taken-2");
    katib.delete("taken-2");
    assertThat(katib.list()).contains("taken").doesNotContain("taken-2");
    assertThatThrownBy(() -> katib.get("taken-2"))
        .isInstanceOf(ExperimentNotFoundException.class)
        .hasMessageContaining("no experiment");
    List<Runnable> calls =
        List.of(
            () -> katib.delete("taken-2"),
            second::await,
            second::result,
            second::stop,
            second::resume,
            second::suggestions,
            second::events,
            () -> second.setMaxTrials(2),
            () -> scored.history("loss"),
            scored::log,
            scored::outputDirectory);
    assertThat(calls)
        .allSatisfy(
            call -> assertThatThrownBy(call::run).isInstanceOf(ExperimentNotFoundException.class));
  }

  @Tag("slow")
  @Test
  void aWaitTimesOutAndSoDoesATrial() {
    Experiment experiment =
        katib.tune(
            spec("slow", 1).trialTimeout(Duration.ofSeconds(4)).build(),
            trial -> Thread.sleep(600_000));
    assertThatThrownBy(() -> experiment.await(Duration.ofMillis(300)))
        .isInstanceOf(KatibTimeoutException.class)
        .hasMessageContainingAll("0/1 done", "runs on");
    assertThat(experiment.await().trials().get(0).message()).contains("timed out", "4 s");
  }

  @Tag("slow")
  @Test
  void aStoppedTrialKeepsItsMetrics() {
    TuneSpec spec = spec("halving", 2).earlyStopping(EarlyStopping.successiveHalving(2, 2)).build();
    List<TrialResult> trials =
        katib
            .tune(
                spec,
                trial -> {
                  long began = nextMillisecond();
                  for (int epoch = 0; epoch < 10 && !trial.shouldStop(); epoch++) {
                    // The later trial is the worse one.
                    trial.reportMetric("loss", began);
                  }
                })
            .await()
            .trials();
    assertThat(trials)
        .extracting(TrialResult::state, trial -> trial.history("loss").size())
        .containsExactly(tuple(TrialState.SUCCEEDED, 10), tuple(TrialState.EARLY_STOPPED, 2));
    assertThat(trials.get(1).objective()).isGreaterThan(trials.get(0).objective());
    assertThat(trials.get(1).message()).contains("step 2");
    assertThat(trials.get(1).metrics()).containsOnlyKeys("loss");
  }

  @Test
  void aLiveReportDrawsARunningTrialAndEndsAsTheOrdinaryOne(@TempDir Path folder) throws Exception {
    Path gate = gate(folder);
    String waitFor = gate.toString();
    Path page = Files.createDirectory(folder.resolve("pages")).resolve("live.html");
    Experiment experiment =
        katib
            .tune(
                spec("live-report", 1).build(),
                trial -> {
                  trial.reportMetric("loss", 2, 1);
                  trial.reportMetric("loss", 1, 2);
                  Katib.flush();
                  while (!Files.exists(Path.of(waitFor))) {
                    Thread.sleep(50);
                  }
                })
            .liveReport(page);
    Waits.until(() -> assertThat(Files.readString(page)).containsPattern("<polyline[^>]*running"));
    open(experiment, 0, gate);
    ExperimentResult result = experiment.await();

    assertThat(page.getParent().toFile().list()).containsExactly("live.html");
    assertThat(Files.readString(page)).isEqualTo(result.toHtml()).contains("<polyline");
  }

  @Test
  void stopEndsRunningTrialsAndKeepsResultsAndResumeGoesOn(@TempDir Path folder) throws Exception {
    Path gate = gate(folder);
    String waitFor = gate.toString();
    Experiment experiment =
        katib.tune(
            spec("paused", 2).build(),
            trial -> {
              if (trial.attempt() == 1) {
                trial.reportMetric("loss", trial.getDouble("x"), 1);
                Files.createFile(trial.outputDirectory().resolve("checkpoint"));
                trial.reportMetric("saved", 1, 1);
              } else if (Files.exists(trial.outputDirectory().resolve("checkpoint"))) {
                trial.reportMetric("loss", 1 + trial.attempt(), 2);
              }
              Katib.flush();
              while (!Files.exists(Path.of(waitFor))) {
                Thread.sleep(50);
              }
              Files.delete(Path.of(waitFor));
            });
    open(experiment, 0, gate);
    Waits.until(() -> assertThat(experiment.result().trials().get(1).history("saved")).hasSize(1));
    TrialResult cut = experiment.result().trials().get(1);

    ExperimentResult stopped = experiment.stop().await();
    assertThat(stopped.state()).isEqualTo(ExperimentState.INTERRUPTED);
    assertThat(stopped.trials())
        .extracting(TrialResult::state)
        .containsExactly(TrialState.SUCCEEDED, TrialState.PENDING);
    assertThat(katib.get("paused").result().best().objective())
        .isEqualTo(stopped.trials().get(0).getDouble("x"));
    assertNothingRuns(experiment);

    katib.get("paused").resume();
    open(experiment, 1, gate);
    ExperimentResult result = experiment.await();
    assertThat(result.state()).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(result.trials()).hasSize(2).allMatch(trial -> trial.state() == TrialState.SUCCEEDED);
    assertThat(result.trials().get(1).history("loss"))
        .extracting(MetricPoint::value)
        .containsExactly(cut.getDouble("x"), 3.0);
    assertThat(result.trials().get(1).parameters()).isEqualTo(cut.parameters());
  }

  @Tag("slow")
  @Test
  void aRetryStartsCleanAndACrashedScoreNeverWins() {
    TrialResult trial =
        katib
            .tune(
                spec("retried", 1).retries(1).maxFailedTrials(1).build(),
                each -> {
                  boolean first = each.attempt() == 1;
                  each.reportMetric("loss", first ? 0 : 5);
                  each.reportMetric("undeclared", 1);
                  Files.createFile(each.outputDirectory().resolve("model"));
                  Katib.flush();
                  if (first) {
                    throw new IOException("no luck");
                  }
                })
            .await()
            .best();

    assertThat(trial.objective()).isEqualTo(5);
    assertThat(List.of(trial.history("loss"), trial.history("undeclared")))
        .allMatch(points -> points.size() == 1);
  }

  @Test
  void workersReachEachOtherStopTogetherAndFailTogether() {
    TuneSpec spec =
        spec("crew", 2).workers(2).earlyStopping(EarlyStopping.successiveHalving(2, 2)).build();
    Experiment good = katib.tune(spec, BackendContract::inStep);
    Experiment bad =
        katib.tune(
            spec("broken-crew", 1).workers(2).build(),
            trial -> {
              System.out.println("I am " + trial.rank());
              if (trial.rank() == 1) {
                throw new IOException("no luck");
              }
              Thread.sleep(600_000);
            });

    List<TrialResult> trials = good.await().trials();
    assertThat(trials)
        .as("%s", trials)
        .extracting(TrialResult::state, trial -> trial.history("loss").size())
        .containsExactly(tuple(TrialState.SUCCEEDED, 5), tuple(TrialState.EARLY_STOPPED, 2));
    assertThat(trials).allMatch(trial -> trial.objective() > 0);
    assertThat(trials.get(1).outputDirectory().resolve("epochs-1")).hasContent("2");
    TrialResult failed = bad.await().trials().get(0);
    assertThat(failed.message()).startsWith("Rank 1: ").contains("no luck");
    if (startsJvms()) {
      assertThat(failed.log()).contains("I am 0");
      assertThat(failed.log(1)).contains("I am 1");
    }
    assertThatIllegalArgumentException().isThrownBy(() -> failed.log(2));
  }

  /** Rank 1 sends rank 0 its loss at each epoch, so that one which stopped alone would fail. */
  private static void inStep(Trial trial) throws Exception {
    URI first = URI.create("tcp://" + trial.peers().get(0));
    long began = nextMillisecond();
    int epoch = 0;
    try (Socket socket = trial.rank() == 0 ? accept(first) : dial(first)) {
      for (; epoch < 5 && !trial.shouldStop(); epoch++) {
        if (trial.rank() == 0) {
          trial.reportMetric("loss", new DataInputStream(socket.getInputStream()).readLong());
        } else {
          new DataOutputStream(socket.getOutputStream()).writeLong(began);
          trial.reportMetric("loss", -1);
        }
      }
    }
    Files.writeString(
        trial.outputDirectory().resolve("epochs-" + trial.rank()), Integer.toString(epoch));
  }

  private static Socket accept(URI own) throws IOException {
    try (ServerSocket server =
        new ServerSocket(own.getPort(), 1, InetAddress.getByName(own.getHost()))) {
      return server.accept();
    }
  }

  private static Socket dial(URI peer) throws Exception {
    while (true) {
      try {
        return new Socket(peer.getHost(), peer.getPort());
      } catch (java.net.ConnectException e) {
        Thread.sleep(50);
      }
    }
  }

  private static long nextMillisecond() {
    long now = System.currentTimeMillis();
    while (System.currentTimeMillis() == now) {
      Thread.onSpinWait();
    }
    return now;
  }

  @Tag("slow")
  @Test
  void aTrialTellsThatItStoppedOrDivergedAndHowItsBestStepLooked() {
    TrialResult trial =
        katib
            .tune(
                spec("marked", 1).additionalMetrics("f1").build(),
                each -> {
                  List<Double> losses = List.of(3.0, 1.0, 2.0, Double.NaN);
                  for (int step = 0; step < losses.size(); step++) {
                    each.reportMetric("loss", losses.get(step));
                    each.reportMetric("f1", 10L * step);
                  }
                  throw new TrialStoppedException();
                })
            .await()
            .best();
    assertThat(trial.state()).isEqualTo(TrialState.EARLY_STOPPED);
    assertThat(trial.message()).contains("Stopped early at step 4", "diverged at step 4");
    assertThat(trial.metricsAtObjective()).containsExactly(entry("loss", 1.0), entry("f1", 10.0));
    assertThat(trial.metrics()).containsExactly(entry("loss", 1.0), entry("f1", 30.0));
    assertThat(katib.get("marked").result().best().metricsAtObjective())
        .isEqualTo(trial.metricsAtObjective());
  }

  @Tag("slow")
  @Test
  void aReturnedScoreStandsAndAStopBeforeAnyReportIsNoFailure() {
    Objective objective =
        Objective.scored(
            trial -> {
              if (trial.getString("kind").equals("skip")) {
                throw new TrialStoppedException();
              }
              trial.reportMetrics(Map.of("loss", 1, "f1", 1));
              trial.reportMetrics(Map.of("loss", 5, "f1", 2));
              return 3;
            });
    // The goal is between the luckiest fold and the score, so reaching it would cost a trial.
    List<Experiment> started =
        Stream.of("folds", "skip")
            .map(kind -> spec(kind, 2).constant("kind", kind).additionalMetrics("f1").goal(2))
            .map(spec -> katib.tune(spec.maxFailedTrials(1).build(), objective))
            .toList();
    ExperimentResult folds = started.get(0).await();
    assertThat(folds.trials()).map(TrialResult::objective).containsExactly(3.0, 3.0);
    assertThat(folds.best().metricsAtObjective()).containsEntry("f1", 2.0);
    assertThat(folds.best().history("loss")).map(MetricPoint::value).containsExactly(1.0, 5.0, 3.0);
    assertThat(started.get(1).await().trials())
        .map(TrialResult::state, TrialResult::metrics, TrialResult::histories)
        .hasSize(2)
        .containsOnly(tuple(TrialState.EARLY_STOPPED, Map.of(), Map.of()));
  }

  @Tag("slow")
  @Test
  void stepsAndALongHistoryArriveWhole() {
    TrialResult trial =
        katib
            .tune(
                spec("stepped", 1).additionalMetrics("f1").build(),
                each -> {
                  for (int epoch = 5; epoch <= 15; epoch += 5) {
                    each.reportMetric("f1", epoch, epoch);
                    Katib.reportMetric("loss", Math.abs(epoch - 10) + 0.5, epoch);
                  }
                  try (MetricsReporter own = MetricsReporter.builder().build()) {
                    for (int batch = 1; batch <= 60_000; batch++) {
                      own.reportMetric("batch", -batch, batch);
                    }
                  }
                })
            .await()
            .best();

    assertThat(trial.metricsAtObjective()).containsExactly(entry("loss", 0.5), entry("f1", 10.0));
    assertThat(trial.history("loss")).extracting(MetricPoint::step).containsExactly(5L, 10L, 15L);
    assertThat(trial.history("batch"))
        .hasSize(60_000)
        .allMatch(point -> point.value() == (double) -point.step());
  }

  @Tag("slow")
  @Test
  void conditionsObjectivesGuessesACostAndAWarmStartSearchAsInProcessAcrossARestart() {
    Objective objective =
        trial ->
            trial.reportMetrics(
                Map.of(
                    "loss",
                    trial.getDouble("x"),
                    "size",
                    trial.has("depth") ? trial.getInt("depth") : 0,
                    "bill",
                    Math.pow(100, trial.getDouble("x"))));
    TuneSpec cold =
        spec("front", 9)
            .parameter("kind", Search.choice("flat", "-"))
            .parameter("depth", Search.choice(8, 2, 4).near(4).when("kind", "-"))
            .maximize("size")
            .requireAtMost("size", 4)
            .algorithm(Algorithm.auto().seed(3))
            .build();
    TuneSpec warm;
    List<Map<String, String>> expected;
    try (KatibClient here = KatibClient.inProcess()) {
      warm =
          // Katib's own services refuse a cost.
          (usesOurSamplers() ? cold.toBuilder().cost("bill") : cold.toBuilder())
              .parameter("x", Search.uniform(0, 1).near(0.3))
              .startFrom(here.tune(cold, objective).quiet().await())
              .tryFirst(Map.of("kind", "flat"))
              .tryFirst(Map.of("depth", 8))
              .maxTrials(2)
              .build();
      Experiment same = here.tune(warm, objective).quiet();
      same.await();
      expected =
          same.setMaxTrials(6).await().trials().stream().map(TrialResult::parameters).toList();
    }
    katib.tune(warm, objective).await();
    ExperimentResult result = katib.get("front").setMaxTrials(6).await();

    List<TrialResult> trials = result.trials();
    assertThat(trials)
        .hasSize(6)
        .allMatch(
            trial ->
                trial.state() == TrialState.SUCCEEDED
                    && trial.has("depth") == trial.getString("kind").equals("-")
                    && trial.isFeasible() == !"8".equals(trial.parameters().get("depth")));
    assertThat(result.paretoFront()).allMatch(TrialResult::isFeasible);
    if (usesOurSamplers()) {
      assertThat(trials).extracting(TrialResult::parameters).isEqualTo(expected);
      assertThat(trials.get(1).message()).contains("size is 8, and must be at most 4");
    }
  }

  public static void reportX(Trial trial) {
    trial.reportMetric("loss", trial.getDouble("x"));
  }

  private record Throwing(String message) implements Objective {
    @Override
    public void run(Trial trial) throws IOException {
      throw new IOException(message);
    }
  }
}
