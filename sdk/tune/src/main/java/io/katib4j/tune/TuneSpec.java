package io.katib4j.tune;

import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.Values;
import io.katib4j.tune.internal.display.SpecText;
import io.katib4j.tune.internal.file.SearchFile;
import io.katib4j.tune.internal.imports.Imported;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.MetricPatterns;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * What to search, what to optimize and how much to spend. Immutable, and the same on every backend.
 */
public final class TuneSpec {
  final Study study;
  final Map<String, Path> files;

  private final Draft source;

  TuneSpec(Draft draft) {
    this.study = draft.study();
    this.files = new LinkedHashMap<>(draft.files);
    this.source = draft.heir();
  }

  TuneSpec(TuneSpec spec, Invocation command) {
    this.study = spec.study.withCommand(command);
    this.files = spec.files;
    this.source = spec.source;
  }

  /**
   * Starts a spec.
   *
   * @param name up to 40 lowercase letters, digits and hyphens, starting with a letter
   */
  public static Builder builder(String name) {
    return new Builder(new Draft(Checks.notNull("The experiment's name", name)));
  }

  /**
   * Reads a search file, in YAML or JSON, whose keys are the calls of the builder. Paths start at
   * its folder, and an experiment that {@code startFrom} names is one of {@link
   * KatibClient#local()}. Its {@code command} is for {@code katib4j tune}, and is no part of the
   * spec.
   *
   * @throws IllegalArgumentException with every problem and its line
   * @throws io.katib4j.KatibException if the file cannot be opened
   */
  public static TuneSpec load(Path file) {
    return SearchFile.read(Checks.notNull("file", file))
        .spec(
            (spec, name) -> {
              try (KatibClient katib = KatibClient.local()) {
                spec.startFrom(katib.get(name).result());
              }
            });
  }

  /**
   * Returns a builder that has all of this spec. A parameter, constant, bound, file or variable
   * that is set again replaces this spec's, and a point of {@code tryFirst} that no longer fits is
   * left out.
   */
  public Builder toBuilder() {
    return new Builder(source.heir());
  }

  /** Returns the name that the experiment gets, unless another has it. */
  public String name() {
    return study.name();
  }

  /** Returns the algorithm's seed. Without one, each experiment draws its own. */
  public OptionalLong seed() {
    return study.algorithm().settings().containsKey(AlgorithmSpec.SEED)
        ? OptionalLong.of(study.seed())
        : OptionalLong.empty();
  }

  /** Returns the names of the experiments that it starts from. */
  public List<String> startedFrom() {
    return study.protocol().startedFrom();
  }

  /** Returns its ranges and all else that is set, a line each. */
  @Override
  public String toString() {
    return "TuneSpec " + name() + "\n" + SpecText.of(study);
  }

  /** Collects a spec. {@link #build} reports all its faults at once. */
  public static final class Builder {
    private final Draft draft;

    private Builder(Draft draft) {
      this.draft = draft;
    }

    /** Adds a parameter to search. */
    public Builder parameter(String name, Search search) {
      draft.collect(
          StudyCheck.Refused.PARAMETER,
          () -> draft.parameter(name, Checks.notNull("The search of " + name, search)));
      return this;
    }

    /**
     * Adds a condition between parameters and constants, such as {@code "hidden % heads == 0"}. A
     * point that breaks it is never proposed. It can use {@code + - * / %}, comparisons, {@code &&
     * || !}, {@code abs}, {@code min}, {@code max} and quoted text. In a name, write {@code _} for
     * whatever is no letter or digit. {@code /} does not round. A comparison that names an inactive
     * parameter lapses, and the rest of the condition still binds. A spec takes 50 rules of 500
     * characters, which in a large space must leave at least 1 point in 1,000.
     */
    public Builder rule(String condition) {
      return collect(() -> draft.rules.add(Checks.notNull("A rule", condition)));
    }

    /** Adds a string, number, boolean or enum that every trial reads like a parameter. */
    public Builder constant(String name, Object value) {
      return collect(() -> draft.constant(name, Values.text("The constant " + name, value)));
    }

    /**
     * Adds a metric to make as high as possible. With several objectives the search aims at their
     * Pareto front, and {@code best()} and the goal follow the first.
     */
    public Builder maximize(String metric) {
      return objective(metric, true);
    }

    /** Adds a metric to make as low as possible; see {@link #maximize}. */
    public Builder minimize(String metric) {
      return objective(metric, false);
    }

    /**
     * Adds a constraint. A trial whose metric is above the bound is not the best, nor on the front.
     */
    public Builder requireAtMost(String metric, double bound) {
      return collect(() -> draft.require(metric, true, bound));
    }

    /**
     * Adds a constraint. A trial whose metric is below the bound is not the best, nor on the front.
     */
    public Builder requireAtLeast(String metric, double bound) {
      return collect(() -> draft.require(metric, false, bound));
    }

    /**
     * Lets the search learn from an earlier result, of any backend, at no cost to the budget. Its
     * ranges and parameters may differ. Its best trial that still fits runs again first. The others
     * run again only if that one comes out differently, or once no new point is left. Several calls
     * are several problems, each on its own scale, so give the latest last. For a parameter that is
     * new, earlier trials count as having had the constant of that name, or else the middle of its
     * range. About 800 trials travel with a spec: of more, the best and an even spread.
     */
    public Builder startFrom(ExperimentResult result) {
      Checks.notNull("result", result);
      return collect(() -> draft.earlier.add(study -> result.ranked()));
    }

    /**
     * Does the same with a file that {@link ExperimentResult#load(Path)} can read. {@link #build}
     * reads it. Optuna's values are taken for this spec's objectives, in their order.
     */
    public Builder startFrom(Path file) {
      Checks.notNull("file", file);
      return collect(() -> draft.earlier.add(study -> Imported.read(file, study).snapshot()));
    }

    /**
     * Says that the objective is noisy, so that a point may run up to this many times, at most 100.
     * Each run is a trial of the budget. Repeats go where they can change the winner, and are never
     * stopped early. See {@link ExperimentResult#ranking}. Default: 1.
     */
    public Builder repeats(int count) {
      return collect(
          () -> {
            if (Checks.atLeast("repeats", count, 1) > Protocol.MAX_REPEATS) {
              throw new IllegalArgumentException(
                  "repeats is " + count + ", but must be at most " + Protocol.MAX_REPEATS);
            }
            draft.repeats = count;
          });
    }

    /**
     * Runs your present settings first, so that the result can say whether the winner beats them.
     * Give every active parameter. The values may lie outside the ranges, and break the rules.
     */
    public Builder baseline(Map<String, ?> parameters) {
      return collect(
          () -> {
            draft.baseline = texts("baseline", parameters);
            Checks.atLeast("The number of baseline's values", parameters.size(), 1);
          });
    }

    /**
     * Ends the search once this many new points in a row have brought no better result, or none for
     * the Pareto front. Repeats then settle the winner. Default: no limit.
     */
    public Builder patience(int trials) {
      return collect(() -> draft.patience = Checks.atLeast("patience", trials, 1));
    }

    /**
     * Ends the experiment once a trial's objective, or the mean of all a point's repeats, is this
     * good.
     */
    public Builder goal(double goal) {
      draft.goal = goal;
      return this;
    }

    /** Names other metrics to show in the results. */
    public Builder additionalMetrics(String... metrics) {
      return collect(
          () ->
              Arrays.stream(metrics)
                  .forEach(each -> draft.additional.add(Names.checkMetric(each))));
    }

    /**
     * Chooses which of a metric's values stands for a trial. Default: the best for the objective,
     * and the latest for the others.
     */
    public Builder metricStrategy(String metric, MetricStrategy strategy) {
      draft.strategies.put(Names.checkMetric(metric), Checks.notNull("strategy", strategy));
      return this;
    }

    /**
     * Adds a form in which a command prints metrics, such as {@code "(val_loss): (\\S+)"}. Its
     * first group is a metric's name, or {@code step}, and its second is the value. The syntax is
     * RE2's, as in Katib's filters. With patterns, only they and {@code step=} are read.
     */
    public Builder metricPattern(String regex) {
      return collect(() -> draft.metricPatterns.add(MetricPatterns.checked(regex)));
    }

    /** Sets the search algorithm. Default: {@link Algorithm#auto}. */
    public Builder algorithm(Algorithm algorithm) {
      draft.algorithm = Checks.notNull("algorithm", algorithm).spec;
      return this;
    }

    /** Sets the rule behind {@code trial.shouldStop()}. Default: none. */
    public Builder earlyStopping(EarlyStopping rule) {
      draft.stopping = Checks.notNull("rule", rule).spec;
      return this;
    }

    /**
     * Queues a point to be tried first. The algorithm chooses the parameters that it leaves out.
     */
    public Builder tryFirst(Map<String, ?> parameters) {
      return collect(() -> draft.queued.add(texts("tryFirst", parameters)));
    }

    /**
     * Sets how many trials run in all. Default: 20, the whole of a grid, or no limit with a {@link
     * #timeBudget} or {@link #patience}.
     */
    public Builder maxTrials(int count) {
      draft.maxTrials = count;
      return this;
    }

    /** Sets how many trials run at once. Default: 1. */
    public Builder parallelTrials(int count) {
      draft.parallelTrials = count;
      return this;
    }

    /**
     * Fails the experiment once this many trials have failed; 0 acts as 1. Without it, the
     * experiment fails only if its first 8 trials all do.
     */
    public Builder maxFailedTrials(int count) {
      draft.maxFailedTrials = count;
      return this;
    }

    /**
     * Runs a trial that fails up to this many more times, each from an empty output folder, before
     * it counts as failed. A preemption is no failure. Default: 0.
     */
    public Builder retries(int count) {
      return collect(() -> draft.retries = Checks.atLeast("retries", count, 0));
    }

    /**
     * Fails an attempt that runs longer than this, with its waits for other workers and for the
     * experiment's pod. Default: no limit.
     */
    public Builder trialTimeout(Duration timeout) {
      return collect(
          () ->
              draft.trialTimeout =
                  Math.max(1, Checks.positive("trialTimeout", timeout).toMillis()));
    }

    /**
     * Starts no trial after this long. Running trials finish. A wait for a node counts, and the
     * time between a stop and a resume does not. Default: no limit.
     */
    public Builder timeBudget(Duration budget) {
      return collect(
          () -> draft.timeBudget = Math.max(1, Checks.positive("timeBudget", budget).toMillis()));
    }

    /**
     * Names the reported metric that says what a trial has cost, so that {@link Algorithm#auto}
     * pays more only where that helps. Its value in the results counts, by default the latest. A
     * trial that lacks it does not fail. Other algorithms refuse it. Default: the trial's time
     * under a {@link #timeBudget}, and otherwise none.
     */
    public Builder cost(String metric) {
      return collect(() -> draft.cost = Names.checkMetric(metric));
    }

    /** Ships a file or a folder to every trial, which finds it with {@code trial.file(name)}. */
    public Builder file(String name, Path path) {
      return collect(
          () ->
              draft.putOnce(
                  draft.files,
                  Draft.FILE,
                  name,
                  Checks.notNull("The path of " + name, path).toAbsolutePath().normalize()));
    }

    /**
     * Runs each trial's objective in this many pods, child JVMs or threads at once, each with the
     * cpu and memory that are set. They know their {@code rank()} and {@code peers()}. Rank 0's
     * metrics count, and if one fails all do. Default: 1.
     */
    public Builder workers(int count) {
      return collect(() -> draft.workers = Checks.atLeast("workers", count, 1));
    }

    /**
     * Lets {@code local()} and a pool run one trial after another in a JVM of the same flags, so
     * that they share its static fields, system properties, threads and natives. Its environment
     * names no trial, so pass {@code trial.name()} to a process that you start. A JVM is replaced
     * if its trial fails, or leaves a busy thread or a process. A trial that runs out of memory in
     * a used JVM runs again in a fresh one, at no cost to {@link #retries}. Default: false.
     */
    public Builder reuseJvms(boolean reuse) {
      draft.reuseJvms = reuse;
      return this;
    }

    /** Gives each trial's JVM this many cores. Default: an equal share locally, 1 on a cluster. */
    public Builder cpu(double cores) {
      draft.cpu = cores;
      return this;
    }

    /**
     * Gives each trial's JVM this much memory in all, such as {@code "4Gi"}; heap and off-heap
     * limits are sized to fit. Default: an equal share locally, 2Gi on a cluster.
     */
    public Builder memory(String quantity) {
      return collect(() -> draft.memory = Resources.bytes("memory", quantity));
    }

    /**
     * Sets an environment variable of each trial's JVM. It is stored with the experiment, and takes
     * placeholders as {@link #jvmOptions} does.
     */
    public Builder env(String name, String value) {
      return collect(
          () ->
              draft.putOnce(
                  draft.env, Draft.VARIABLE, name, Checks.notNull("The value of " + name, value)));
    }

    /**
     * Adds options to each trial's JVM, which override Katib4j's. One may hold {@code
     * ${trialParameters.NAME}}, and is left out where that parameter is inactive.
     */
    public Builder jvmOptions(String... options) {
      return collect(
          () ->
              Arrays.stream(options)
                  .forEach(each -> draft.jvmOptions.add(Checks.notNull("A JVM option", each))));
    }

    /**
     * Checks the spec by the rules that Katib will apply, and logs a warning for a step that leaves
     * a range one value.
     *
     * @throws IllegalArgumentException with every problem in one message
     */
    public TuneSpec build() {
      return new TuneSpec(draft);
    }

    private Builder objective(String metric, boolean maximize) {
      draft.collect(StudyCheck.Refused.OBJECTIVE, () -> draft.aim(metric, maximize));
      return this;
    }

    private Builder collect(Runnable step) {
      draft.collect(StudyCheck.Refused.OTHER, step);
      return this;
    }

    private static Map<String, String> texts(String what, Map<String, ?> parameters) {
      Map<String, String> values = new LinkedHashMap<>();
      Checks.notNull("parameters", parameters)
          .forEach((key, value) -> values.put(key, Values.text(what + "'s " + key, value)));
      return values;
    }
  }
}
