package io.katib4j.tune;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Checks;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.Values;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.WarmStart;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to search, what to optimize and how much to spend. Immutable, and the same on every backend.
 */
public final class TuneSpec {
  final Study study;
  final Map<String, Path> files;

  private final Builder source;

  private TuneSpec(Study study, Map<String, Path> files, Builder source) {
    this.source = source;
    this.study = study;
    this.files = files;
  }

  /**
   * Starts a spec.
   *
   * @param name up to 40 lowercase letters, digits and hyphens, starting with a letter
   */
  public static Builder builder(String name) {
    return new Builder(Checks.notNull("The experiment's name", name));
  }

  /**
   * Returns a builder that has all of this spec. A parameter, constant, bound, file or variable
   * that is set again replaces this spec's, and a point of {@code tryFirst} that no longer fits is
   * left out.
   */
  public Builder toBuilder() {
    return new Builder(source);
  }

  /** Returns the name that the experiment gets, unless another has it. */
  public String name() {
    return study.name();
  }

  @Override
  public String toString() {
    return "TuneSpec "
        + name()
        + ": "
        + study.algorithm().name()
        + " over "
        + study.dimensions().stream().map(Dimension::name).toList();
  }

  /** Collects a spec. {@link #build} reports all its faults at once. */
  public static final class Builder {
    private static final int DEFAULT_TRIALS = 20;
    private static final String PARAMETER = "parameter";
    private static final String CONSTANT = "constant";
    private static final String FILE = "file";
    private static final String VARIABLE = "environment variable";

    private final String name;
    private final List<String> problems = new ArrayList<>();
    private final Set<StudyCheck.Refused> refused = new HashSet<>();
    private final List<Dimension> dimensions = new ArrayList<>();
    private final Map<String, Search> searches = new HashMap<>();
    private final Map<String, String> constants = new LinkedHashMap<>();
    private final List<String> additional = new ArrayList<>();
    private final Map<String, MetricStrategy> strategies = new LinkedHashMap<>();
    private final List<Map<String, String>> queued = new ArrayList<>();
    private final List<Map<String, String>> inheritedPoints = new ArrayList<>();
    private final Map<String, Path> files = new LinkedHashMap<>();
    private final Map<String, String> env = new LinkedHashMap<>();
    private final List<String> jvmOptions = new ArrayList<>();
    private final List<Goal.Aim> aims = new ArrayList<>();
    private final List<Goal.Constraint> constraints = new ArrayList<>();
    private final List<Snapshot> earlier = new ArrayList<>();

    /** What came from another spec, and so may be set once more. */
    private final Set<List<String>> inherited = new HashSet<>();

    private Algorithm algorithm = Algorithm.auto();
    private @Nullable Double goal;
    private @Nullable Integer maxTrials;
    private int parallelTrials = 1;
    private @Nullable Integer maxFailedTrials;
    private int retries;
    private int workers = 1;
    private boolean reuseJvms;
    private @Nullable Long trialTimeout;
    private @Nullable Long timeBudget;
    private @Nullable Stopping stopping;
    private @Nullable Double cpu;
    private @Nullable Long memory;

    private Builder(String name) {
      this.name = name;
    }

    private Builder(Builder other) {
      name = other.name;
      dimensions.addAll(other.dimensions);
      searches.putAll(other.searches);
      constants.putAll(other.constants);
      additional.addAll(other.additional);
      strategies.putAll(other.strategies);
      inheritedPoints.addAll(other.inheritedPoints);
      inheritedPoints.addAll(other.queued);
      files.putAll(other.files);
      env.putAll(other.env);
      jvmOptions.addAll(other.jvmOptions);
      aims.addAll(other.aims);
      constraints.addAll(other.constraints);
      earlier.addAll(other.earlier);
      algorithm = other.algorithm;
      goal = other.goal;
      maxTrials = other.maxTrials;
      parallelTrials = other.parallelTrials;
      maxFailedTrials = other.maxFailedTrials;
      retries = other.retries;
      workers = other.workers;
      reuseJvms = other.reuseJvms;
      trialTimeout = other.trialTimeout;
      timeBudget = other.timeBudget;
      stopping = other.stopping;
      cpu = other.cpu;
      memory = other.memory;
      dimensions.forEach(each -> inherited.add(List.of(PARAMETER, each.name())));
      constraints.forEach(each -> inherited.add(bound(each.metric(), each.atMost())));
      Map.of(CONSTANT, constants, FILE, files, VARIABLE, env)
          .forEach((what, map) -> map.keySet().forEach(key -> inherited.add(List.of(what, key))));
    }

    /** Adds a parameter to search. */
    public Builder parameter(String name, Search search) {
      return collect(
          StudyCheck.Refused.PARAMETER,
          () -> {
            Dimension dimension =
                Checks.notNull("The search of " + name, search)
                    .named(Names.checkStorable("parameter name", name));
            searches.put(name, search);
            if (inherited.remove(List.of(CONSTANT, name))) {
              constants.remove(name);
            }
            if (inherited.remove(List.of(PARAMETER, name))) {
              dimensions.replaceAll(each -> each.name().equals(name) ? dimension : each);
            } else {
              dimensions.add(dimension);
            }
          });
    }

    /** Adds a string, number, boolean or enum that every trial reads like a parameter. */
    public Builder constant(String name, Object value) {
      return collect(
          () -> {
            putOnce(constants, CONSTANT, name, Values.text("The constant " + name, value));
            if (inherited.remove(List.of(PARAMETER, name))) {
              dimensions.removeIf(each -> each.name().equals(name));
            }
          });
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
      return require(metric, true, bound);
    }

    /**
     * Adds a constraint. A trial whose metric is below the bound is not the best, nor on the front.
     */
    public Builder requireAtLeast(String metric, double bound) {
      return require(metric, false, bound);
    }

    /**
     * Lets the search learn from an earlier result, of any backend, at no cost to the budget. Its
     * ranges and parameters may differ. Its best trial that still fits runs again first. The others
     * do not, and are not among the new result's.
     */
    public Builder startFrom(ExperimentResult result) {
      earlier.add(Checks.notNull("result", result).snapshot);
      return this;
    }

    /** Ends the experiment once a trial's objective is at least this good. */
    public Builder goal(double goal) {
      this.goal = goal;
      return this;
    }

    /** Names other metrics to show in the results. */
    public Builder additionalMetrics(String... metrics) {
      return collect(
          () ->
              Arrays.stream(metrics)
                  .forEach(each -> additional.add(Names.checkStorable("metric name", each))));
    }

    /**
     * Chooses which of a metric's values stands for a trial. Default: the best for the objective,
     * and the latest for the others.
     */
    public Builder metricStrategy(String metric, MetricStrategy strategy) {
      strategies.put(Checks.notNull("metric", metric), Checks.notNull("strategy", strategy));
      return this;
    }

    /** Sets the search algorithm. Default: {@link Algorithm#auto}. */
    public Builder algorithm(Algorithm algorithm) {
      this.algorithm = Checks.notNull("algorithm", algorithm);
      return this;
    }

    /** Sets the rule behind {@code trial.shouldStop()}. Default: none. */
    public Builder earlyStopping(EarlyStopping rule) {
      stopping = Checks.notNull("rule", rule).spec;
      return this;
    }

    /**
     * Queues a point to be tried first. The algorithm chooses the parameters that it leaves out.
     */
    public Builder tryFirst(Map<String, ?> parameters) {
      Map<String, String> values = new LinkedHashMap<>();
      return collect(
          () -> {
            Checks.notNull("parameters", parameters)
                .forEach((key, value) -> values.put(key, Values.text("tryFirst's " + key, value)));
            queued.add(values);
          });
    }

    /**
     * Sets how many trials run in all. Default: 20, the whole of a grid, or no limit with a {@link
     * #timeBudget}.
     */
    public Builder maxTrials(int count) {
      maxTrials = count;
      return this;
    }

    /** Sets how many trials run at once. Default: 1. */
    public Builder parallelTrials(int count) {
      parallelTrials = count;
      return this;
    }

    /**
     * Fails the experiment once this many trials have failed; 0 acts as 1. Without it, the
     * experiment fails only if its first 8 trials all do.
     */
    public Builder maxFailedTrials(int count) {
      maxFailedTrials = count;
      return this;
    }

    /**
     * Runs a trial that fails up to this many more times, each from an empty output folder, before
     * it counts as failed. A preemption is no failure. Default: 0.
     */
    public Builder retries(int count) {
      return collect(() -> retries = Checks.atLeast("retries", count, 0));
    }

    /** Fails a trial that runs longer than this. Default: no limit. */
    public Builder trialTimeout(Duration timeout) {
      return collect(
          () -> trialTimeout = Math.max(1, Checks.positive("trialTimeout", timeout).toMillis()));
    }

    /** Starts no trial after this long. Running trials finish. Default: no limit. */
    public Builder timeBudget(Duration budget) {
      return collect(
          () -> timeBudget = Math.max(1, Checks.positive("timeBudget", budget).toMillis()));
    }

    /** Ships a file or a folder to every trial, which finds it with {@code trial.file(name)}. */
    public Builder file(String name, Path path) {
      return collect(
          () ->
              putOnce(
                  files,
                  FILE,
                  name,
                  Checks.notNull("The path of " + name, path).toAbsolutePath().normalize()));
    }

    /**
     * Runs each trial's objective in this many pods, child JVMs or threads at once, each with the
     * cpu and memory that are set. They know their {@code rank()} and {@code peers()}. Rank 0's
     * metrics count, and if one fails all do. Default: 1.
     */
    public Builder workers(int count) {
      return collect(() -> workers = Checks.atLeast("workers", count, 1));
    }

    /**
     * Lets {@code local()} run one trial after another in the same child JVM, so that they share
     * its static fields, natives and compiled code. A JVM whose trial fails is replaced. Other
     * clients pass over it. Default: false.
     */
    public Builder reuseJvms(boolean reuse) {
      reuseJvms = reuse;
      return this;
    }

    /** Gives each trial's JVM this many cores. Default: an equal share locally, 1 on a cluster. */
    public Builder cpu(double cores) {
      cpu = cores;
      return this;
    }

    /**
     * Gives each trial's JVM this much memory in all, such as {@code "4Gi"}; heap and off-heap
     * limits are sized to fit. Default: an equal share locally, 2Gi on a cluster.
     */
    public Builder memory(String quantity) {
      return collect(() -> memory = Resources.bytes("memory", quantity));
    }

    /** Sets an environment variable of each trial's JVM. It is stored with the experiment. */
    public Builder env(String name, String value) {
      return collect(
          () -> putOnce(env, VARIABLE, name, Checks.notNull("The value of " + name, value)));
    }

    /** Adds options to each trial's JVM. They come last, so they override Katib4j's. */
    public Builder jvmOptions(String... options) {
      return collect(
          () ->
              Arrays.stream(options)
                  .forEach(each -> jvmOptions.add(Checks.notNull("A JVM option", each))));
    }

    /**
     * Checks the spec by the rules that Katib will apply, and logs a warning for a step that leaves
     * a range one value.
     *
     * @throws IllegalArgumentException with every problem in one message
     */
    public TuneSpec build() {
      List<Dimension> space =
          dimensions.stream()
              .map(
                  each ->
                      each.when().isEmpty()
                          ? each
                          : each.when(
                              requireNonNull(searches.get(each.name()))
                                  .named(each.name(), dimensions)
                                  .when()))
              .toList();
      long grid = algorithm.spec.name().equals("grid") ? gridPoints(space) : Long.MAX_VALUE;
      int trials =
          requireNonNullElse(
              maxTrials,
              grid > 0 && grid <= Integer.MAX_VALUE
                  ? (int) grid
                  : timeBudget != null ? Integer.MAX_VALUE : DEFAULT_TRIALS);
      Study study =
          new Study(
              name,
              space,
              new LinkedHashMap<>(constants),
              buildGoal(),
              algorithm.spec,
              new Budget(trials, parallelTrials, maxFailedTrials),
              new Limits(retries, trialTimeout, timeBudget),
              stopping,
              List.copyOf(queued),
              new Resources(
                  cpu,
                  memory,
                  new LinkedHashMap<>(env),
                  List.copyOf(jvmOptions),
                  workers,
                  reuseJvms));
      List<String> all = new ArrayList<>(problems);
      all.addAll(StudyCheck.problems(study, files, refused));
      if (all.isEmpty()) {
        study = withInheritedPoints(study);
      }
      if (all.isEmpty() && !earlier.isEmpty()) {
        study = warmed(study, all);
      }
      StudyCheck.refuse("The spec " + Names.quote(name), all);
      dimensions.forEach(each -> StudyCheck.warnings(each).forEach(Log::warn));
      return new TuneSpec(study, new LinkedHashMap<>(files), new Builder(this));
    }

    /**
     * Those that no longer fit the space or the budget are left out, as no call could remove them.
     */
    private Study withInheritedPoints(Study study) {
      return study.withQueued(
          Stream.concat(
                  inheritedPoints.stream()
                      .filter(point -> StudyCheck.fits(study, point))
                      .limit(study.budget().maxTrials() - queued.size()),
                  queued.stream())
              .toList());
    }

    private Goal buildGoal() {
      Goal.Aim first = aims.isEmpty() ? new Goal.Aim("", false) : aims.get(0);
      List<String> tracked = new ArrayList<>(additional);
      Stream.concat(
              aims.stream().map(Goal.Aim::metric),
              constraints.stream().map(Goal.Constraint::metric))
          .distinct()
          .filter(metric -> !metric.equals(first.metric()) && !additional.contains(metric))
          .forEach(tracked::add);
      return new Goal(
          first.metric(),
          first.maximize(),
          goal,
          List.copyOf(tracked),
          new LinkedHashMap<>(strategies),
          aims.stream().skip(1).toList(),
          List.copyOf(constraints));
    }

    private Study warmed(Study study, List<String> problems) {
      WarmStart start = new WarmStart(study);
      for (Snapshot result : earlier) {
        try {
          start.add(result.study(), result.trials());
        } catch (IllegalArgumentException e) {
          problems.add(e.getMessage() + ".");
        }
      }
      Study warm = study.withPriors(start.priors());
      if (Engine.capacity(warm) == 0) {
        problems.add("startFrom's experiment has tried every point of this space. Widen it.");
      }
      return WarmStart.withBestFirst(warm);
    }

    /** A grid that lacks a refused parameter may be of any size. */
    private long gridPoints(List<Dimension> space) {
      return refused.contains(StudyCheck.Refused.PARAMETER)
          ? Integer.MAX_VALUE
          : Dimension.points(space);
    }

    private Builder objective(String name, boolean higherIsBetter) {
      return collect(
          StudyCheck.Refused.OBJECTIVE,
          () -> {
            Goal.Aim aim = new Goal.Aim(Names.checkStorable("metric name", name), higherIsBetter);
            if (aims.contains(new Goal.Aim(name, !higherIsBetter))) {
              problems.add("The metric " + Names.quote(name) + " is both maximized and minimized.");
            } else if (!aims.contains(aim)) {
              aims.add(aim);
            }
          });
    }

    private Builder require(String metric, boolean atMost, double bound) {
      return collect(
          () -> {
            if (inherited.remove(bound(Names.checkStorable("metric name", metric), atMost))) {
              constraints.removeIf(each -> each.metric().equals(metric) && each.atMost() == atMost);
            }
            constraints.add(new Goal.Constraint(metric, atMost, bound));
          });
    }

    private static List<String> bound(String metric, boolean atMost) {
      return List.of(atMost ? "upper bound" : "lower bound", metric);
    }

    private Builder collect(Runnable step) {
      return collect(StudyCheck.Refused.OTHER, step);
    }

    private Builder collect(StudyCheck.Refused part, Runnable step) {
      try {
        step.run();
      } catch (IllegalArgumentException e) {
        problems.add(e.getMessage() + ".");
        refused.add(part);
      }
      return this;
    }

    private <V> void putOnce(Map<String, V> map, String what, String name, V value) {
      if (map.put(Names.checkStorable(what + " name", name), value) != null
          && !inherited.remove(List.of(what, name))) {
        throw new IllegalArgumentException(
            "The " + what + " " + Names.quote(name) + " is set twice");
      }
    }
  }
}
