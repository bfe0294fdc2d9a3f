package io.katib4j.tune;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.engine.WarmStart;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a {@link TuneSpec.Builder} has been told, and the study that it makes. */
final class Draft {
  static final String CONSTANT = "constant";
  static final String FILE = "file";
  static final String VARIABLE = "environment variable";
  private static final String PARAMETER = "parameter";
  private static final int DEFAULT_TRIALS = 20;

  final Map<String, String> constants = new LinkedHashMap<>();
  final List<String> additional = new ArrayList<>();
  final Map<String, MetricStrategy> strategies = new LinkedHashMap<>();
  final List<Map<String, String>> queued = new ArrayList<>();
  final Map<String, Path> files = new LinkedHashMap<>();
  final Map<String, String> env = new LinkedHashMap<>();
  final List<String> jvmOptions = new ArrayList<>();
  final List<String> rules = new ArrayList<>();
  final Set<String> metricPatterns = new LinkedHashSet<>();

  /** The earlier experiments, each as a study of this one would read it. */
  final List<Function<Study, Snapshot>> earlier = new ArrayList<>();

  AlgorithmSpec algorithm = Algorithm.auto().spec;
  Map<String, String> baseline = Map.of();
  @Nullable Double goal;
  @Nullable Integer maxTrials;
  int parallelTrials = 1;
  @Nullable Integer maxFailedTrials;
  int retries;
  int repeats = 1;
  @Nullable Integer patience;
  int workers = 1;
  boolean reuseJvms;
  @Nullable Long trialTimeout;
  @Nullable Long timeBudget;
  @Nullable Stopping stopping;
  @Nullable Double cpu;
  @Nullable Long memory;
  @Nullable String cost;

  private final String name;
  private final List<String> problems = new ArrayList<>();
  private final Set<StudyCheck.Refused> refused = new HashSet<>();
  private final List<Dimension> dimensions = new ArrayList<>();
  private final Map<String, Search> searches = new HashMap<>();
  private final Map<String, String> guesses = new LinkedHashMap<>();
  private final List<Map<String, String>> inheritedPoints = new ArrayList<>();
  private final List<Goal.Aim> aims = new ArrayList<>();
  private final List<Goal.Constraint> constraints = new ArrayList<>();

  /** What came from another spec, and so may be set once more. */
  private final Set<List<String>> inherited = new HashSet<>();

  /** The stored study that it was made from, which has what that one started from. */
  private @Nullable Study stored;

  Draft(String name) {
    this.name = name;
  }

  /** Starts with all of a stored study. */
  Draft(Study study) {
    this(study.name());
    stored = study;
    dimensions.addAll(study.dimensions());
    constants.putAll(study.constants());
    aims.addAll(study.goal().aims());
    goal = study.goal().target();
    additional.addAll(study.goal().additional());
    strategies.putAll(study.goal().strategies());
    constraints.addAll(study.goal().constraints());
    algorithm = study.algorithm();
    maxTrials = study.budget().maxTrials();
    parallelTrials = study.budget().parallelTrials();
    maxFailedTrials = study.budget().maxFailedTrials();
    timeBudget = study.budget().timeMillis();
    retries = study.limits().retries();
    trialTimeout = study.limits().trialTimeoutMillis();
    stopping = study.stopping();
    inheritedPoints.addAll(study.queued());
    cpu = study.resources().cpu();
    memory = study.resources().memoryBytes();
    env.putAll(study.resources().env());
    jvmOptions.addAll(study.resources().jvmOptions());
    workers = study.resources().workers();
    reuseJvms = study.resources().reuseJvms();
    repeats = study.protocol().repeats();
    baseline = study.protocol().baseline();
    rules.addAll(study.protocol().rules());
    metricPatterns.addAll(study.protocol().metricPatterns());
    patience = study.protocol().patience();
    guesses.putAll(study.protocol().guesses());
    cost = study.protocol().cost();
  }

  /** Returns a draft in which all of this one is inherited. It must have no problem. */
  Draft heir() {
    Draft heir = new Draft(cold());
    heir.stored = stored;
    heir.maxTrials = maxTrials;
    heir.additional.retainAll(additional);
    heir.searches.putAll(searches);
    heir.inheritedPoints.addAll(0, inheritedPoints);
    heir.files.putAll(files);
    heir.earlier.addAll(earlier);
    dimensions.forEach(each -> heir.inherited.add(List.of(PARAMETER, each.name())));
    constraints.forEach(each -> heir.inherited.add(bound(each.metric(), each.atMost())));
    Map.of(CONSTANT, constants, FILE, files, VARIABLE, env)
        .forEach(
            (what, map) -> map.keySet().forEach(key -> heir.inherited.add(List.of(what, key))));
    return heir;
  }

  /** Takes a step, and keeps its refusal for {@link #study}. */
  void collect(StudyCheck.Refused part, Runnable step) {
    try {
      step.run();
    } catch (IllegalArgumentException e) {
      problems.add(e.getMessage() + ".");
      refused.add(part);
    }
  }

  void parameter(String name, Search search) {
    Dimension dimension = search.named(Names.checkStorable("parameter name", name));
    searches.put(name, search);
    if (inherited.remove(List.of(CONSTANT, name))) {
      constants.remove(name);
    }
    if (inherited.remove(List.of(PARAMETER, name))) {
      dimensions.replaceAll(each -> each.name().equals(name) ? dimension : each);
    } else {
      dimensions.add(dimension);
    }
    guesses.compute(name, (key, old) -> search.guess(dimension));
  }

  void constant(String name, String value) {
    putOnce(constants, CONSTANT, name, value);
    if (inherited.remove(List.of(PARAMETER, name))) {
      dimensions.removeIf(each -> each.name().equals(name));
      guesses.remove(name);
    }
  }

  void aim(String metric, boolean maximize) {
    Goal.Aim aim = new Goal.Aim(Names.checkMetric(metric), maximize);
    if (aims.contains(new Goal.Aim(metric, !maximize))) {
      problems.add("The metric " + Names.quote(metric) + " is both maximized and minimized.");
    } else if (!aims.contains(aim)) {
      aims.add(aim);
    }
  }

  void require(String metric, boolean atMost, double bound) {
    if (inherited.remove(bound(Names.checkMetric(metric), atMost))) {
      constraints.removeIf(each -> each.metric().equals(metric) && each.atMost() == atMost);
    }
    constraints.add(new Goal.Constraint(metric, atMost, bound));
  }

  <V> void putOnce(Map<String, V> map, String what, String name, V value) {
    if (map.put(Names.checkStorable(what + " name", name), value) != null
        && !inherited.remove(List.of(what, name))) {
      throw new IllegalArgumentException("The " + what + " " + Names.quote(name) + " is set twice");
    }
  }

  /** Returns the study, or throws IllegalArgumentException with every problem. */
  Study study() {
    Study study = cold();
    List<String> all = new ArrayList<>(problems);
    all.addAll(StudyCheck.problems(study, files, refused));
    if (all.isEmpty()) {
      study = warmed(withInheritedPoints(study), all);
    }
    StudyCheck.refuse("The spec " + Names.quote(name), all);
    dimensions.forEach(each -> StudyCheck.warnings(each).forEach(Log::warn));
    return study;
  }

  /** Returns the study, unchecked, and without what it takes from others. */
  private Study cold() {
    List<Dimension> space = dimensions.stream().map(this::withConditions).toList();
    Study study =
        new Study(
            name,
            space,
            new LinkedHashMap<>(constants),
            goal(),
            algorithm,
            new Budget(
                requireNonNullElse(maxTrials, defaultTrials(space)),
                parallelTrials,
                maxFailedTrials,
                timeBudget),
            new Limits(retries, trialTimeout),
            stopping,
            List.copyOf(queued),
            new Resources(
                cpu,
                memory,
                new LinkedHashMap<>(env),
                List.copyOf(jvmOptions),
                workers,
                reuseJvms));
    boolean sound = !baseline.isEmpty() && StudyCheck.isSound(space);
    return study.withProtocol(
        new Protocol(
            repeats,
            sound ? study.written(baseline) : baseline,
            List.copyOf(rules),
            patience,
            List.of(),
            List.copyOf(metricPatterns),
            new LinkedHashMap<>(guesses),
            cost));
  }

  private Dimension withConditions(Dimension dimension) {
    Search search = searches.get(dimension.name());
    return search == null || dimension.when().isEmpty()
        ? dimension
        : dimension.when(search.named(dimension.name(), dimensions).when());
  }

  private int defaultTrials(List<Dimension> space) {
    if (algorithm.name().equals("grid")) {
      // A grid that lacks a refused parameter may be of any size.
      long points =
          refused.contains(StudyCheck.Refused.PARAMETER)
              ? Integer.MAX_VALUE
              : Dimension.points(space);
      if (points > 0 && points <= Integer.MAX_VALUE) {
        return (int) Math.min(Integer.MAX_VALUE, (points + (baseline.isEmpty() ? 0 : 1)) * repeats);
      }
    }
    return timeBudget != null || patience != null ? Integer.MAX_VALUE : DEFAULT_TRIALS;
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

  private Goal goal() {
    Goal.Aim first = aims.isEmpty() ? new Goal.Aim("", false) : aims.get(0);
    List<String> tracked = new ArrayList<>(additional);
    Stream.of(
            aims.stream().map(Goal.Aim::metric),
            constraints.stream().map(Goal.Constraint::metric),
            Stream.ofNullable(cost))
        .flatMap(Function.identity())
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
    Set<String> names = new LinkedHashSet<>();
    if (stored != null) {
      start.inherit(stored);
      names.addAll(stored.protocol().startedFrom());
    }
    for (Function<Study, Snapshot> source : earlier) {
      try {
        Snapshot result = source.apply(study);
        start.add(result.study(), result.trials());
        names.add(result.study().name());
      } catch (IllegalArgumentException | KatibException e) {
        problems.add(String.valueOf(e.getMessage()).replaceFirst("[^.?]$", "$0."));
      }
    }
    Study warm =
        study.withPriors(start.priors()).withProtocol(study.protocol().from(List.copyOf(names)));

    return WarmStart.withBestFirst(warm);
  }

  private static List<String> bound(String metric, boolean atMost) {
    return List.of(atMost ? "upper bound" : "lower bound", metric);
  }
}
