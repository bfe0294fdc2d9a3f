package io.katib4j.tune.internal.search;

import static io.katib4j.tune.internal.spec.AlgorithmSpec.SEED;
import static java.util.Objects.requireNonNull;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Every algorithm: its name, its settings, our sampler and Katib's own service for it. Each check
 * returns its problems as sentences that hold the cause and the fix.
 */
public final class Algorithms {
  private static final Description UNKNOWN =
      new Description("", StockService.UNKNOWN, null, Map.of(), List.of());

  private static final int ENDLESS_ON_STOCK = 1_000;

  private static final List<Description> ALL =
      List.of(
          ours(AlgorithmSpec.AUTO, StockService.UNKNOWN, AutoSampler::new, Map.of()),
          ours(
              "tpe",
              StockService.HYPEROPT,
              TpeSampler::new,
              Map.of(
                  "gamma",
                  Setting.number("a number between 0 and 1", x -> x > 0 && x < 1),
                  "prior_weight",
                  Setting.POSITIVE,
                  "n_EI_candidates",
                  Setting.COUNT)),
          ours(
              "multivariate-tpe",
              StockService.OPTUNA,
              TpeSampler::new,
              Map.of("n_startup_trials", Setting.COUNT_OR_ZERO, "n_ei_candidates", Setting.COUNT)),
          ours(
              "random",
              StockService.HYPEROPT,
              (space, spec, seed) -> (number, pending, isNew, random) -> space.randomPoint(random),
              Map.of()),
          ours(
              "grid", StockService.OPTUNA, (space, spec, seed) -> new GridSampler(space), Map.of()),
          ours(
              "sobol",
              StockService.GOPTUNA,
              (space, spec, seed) -> new SobolSampler(space, seed),
              Map.of()),
          ours(
              "cmaes",
              StockService.GOPTUNA,
              CmaEsSampler::new,
              Map.of(
                  "sigma",
                  Setting.POSITIVE,
                  "restart_strategy",
                  Setting.oneOf("none", "ipop", "bipop"))),
          ours(
              "bayesianoptimization",
              StockService.SKOPT,
              BayesianSampler::new,
              Map.of(
                  "base_estimator",
                  Setting.oneOf("GP", "RF", "ET", "GBRT"),
                  "n_initial_points",
                  Setting.COUNT_OR_ZERO,
                  "acq_func",
                  Setting.oneOf("gp_hedge", "LCB", "EI", "PI", "EIps", "PIps"),
                  "acq_optimizer",
                  Setting.oneOf("auto", "sampling", "lbfgs"))),
          ours(
              "hyperband",
              StockService.HYPERBAND,
              HyperbandSampler::new,
              Map.of(
                  Rungs.MOST,
                  Setting.POSITIVE,
                  Rungs.RESOURCE,
                  Setting.TEXT,
                  Rungs.ETA,
                  Rungs.ETA_VALUES),
              Rungs.MOST,
              Rungs.RESOURCE),
          new Description(
              "pbt",
              StockService.PBT,
              null,
              Map.of(
                  "suggestion_trial_dir",
                  Setting.TEXT,
                  "n_population",
                  Setting.whole(5, Integer.MAX_VALUE),
                  "truncation_threshold",
                  Setting.FRACTION,
                  "resample_probability",
                  Setting.FRACTION),
              List.of("suggestion_trial_dir", "n_population", "truncation_threshold")),
          new Description("enas", StockService.NAS, null, Map.of(), List.of()),
          new Description("darts", StockService.NAS, null, Map.of(), List.of()));

  /** The algorithms that a stock Katib is configured with. */
  public static final List<String> STOCK =
      ALL.stream()
          .filter(each -> each.service != StockService.UNKNOWN)
          .map(Description::name)
          .sorted()
          .toList();

  private Algorithms() {}

  /** Returns the study with a seed, if its algorithm takes one. */
  public static Study seeded(Study study) {
    return describe(study.algorithm().name()).settings.containsKey(SEED) ? study.seeded() : study;
  }

  /** Returns null if we have a sampler for the study, or else a clause that says why not. */
  public static @Nullable String whyNotOurs(Study study) {
    AlgorithmSpec algorithm = study.algorithm();
    Description description = describe(algorithm.name());
    if (description.equals(UNKNOWN)) {
      return "the algorithm "
          + Names.quote(algorithm.name())
          + " exists only on a cluster, if at all";
    }
    if (description.sampler == null) {
      return "the algorithm " + algorithm.name() + " exists only in Katib's own services";
    }
    String estimator = algorithm.settings().getOrDefault("base_estimator", "GP");
    if (!estimator.equals("GP")) {
      return "the base_estimator " + estimator + " exists only in Katib's own services";
    }
    return algorithm.name().equals("hyperband") && Rungs.of(study) == null
        ? "the resource of hyperband is not a parameter of numbers"
        : null;
  }

  /** Refuses a study that we have no sampler for, with an IllegalArgumentException. */
  public static void requireOurs(Study study) {
    String why = whyNotOurs(study);
    if (why != null) {
      List<String> ours =
          ALL.stream().filter(each -> each.sampler != null).map(Description::name).toList();
      String name = study.algorithm().name();
      throw new IllegalArgumentException(
          "Cannot search here: "
              + why
              + ". It runs only on a cluster. Use KatibClient.connect(), or "
              + (ours.contains(name)
                  ? "change that setting."
                  : "one of " + ours + "." + Names.suggestion(name, ours)));
    }
  }

  /** Returns the study as Katib's own services can run it: with tpe in the place of auto. */
  public static Study forStock(Study given) {
    Budget budget = given.budget();
    // Only a client keeps the time for them, so with none an endless search would never end.
    Study study =
        budget.maxTrials() == Integer.MAX_VALUE
            ? given.withBudget(
                budget.withMaxTrials(Math.max(ENDLESS_ON_STOCK, budget.parallelTrials())))
            : given;
    return study.algorithm().name().equals(AlgorithmSpec.AUTO)
        ? study.withAlgorithm(new AlgorithmSpec("tpe", study.algorithm().settings()))
        : study;
  }

  /** Returns the service that a stock Katib runs for an algorithm. */
  public static StockService stockService(String algorithm) {
    return describe(algorithm).service;
  }

  static Sampler sampler(Study study, Space space, long seed) {
    requireOurs(study);
    return requireNonNull(describe(study.algorithm().name()).sampler)
        .create(space, study.algorithm(), seed);
  }

  public static List<String> settingName(String algorithm, String setting) {
    Map<String, Setting> known = describe(algorithm).settings;
    if (known.isEmpty() || known.containsKey(setting)) {
      return List.of();
    }
    Set<String> names = new TreeSet<>(known.keySet());
    return List.of(
        "The "
            + algorithm
            + " algorithm has no setting "
            + Names.quote(setting)
            + ". It takes "
            + names
            + "."
            + Names.suggestion(setting, names));
  }

  public static List<String> settingValue(String algorithm, String setting, String text) {
    Setting value = describe(algorithm).settings.get(setting);
    return value == null || value.accepts().test(text)
        ? List.of()
        : List.of(
            "The setting "
                + setting
                + " of "
                + algorithm
                + " is "
                + Names.quote(text)
                + ", but must be "
                + value.expected()
                + ".");
  }

  public static List<String> required(AlgorithmSpec algorithm, Collection<String> parameters) {
    List<String> problems = new ArrayList<>();
    for (String setting : describe(algorithm.name()).required) {
      if (!algorithm.settings().containsKey(setting)) {
        problems.add(
            "The " + algorithm.name() + " algorithm needs the setting " + setting + ". Add it.");
      }
    }
    String resource = algorithm.settings().get("resource_name");
    if (algorithm.name().equals("hyperband")
        && resource != null
        && !parameters.contains(resource)) {
      problems.add(
          "The setting resource_name is "
              + Names.quote(resource)
              + ", but must name a parameter."
              + Names.suggestion(resource, parameters));
    }
    return problems;
  }

  /** Checks that an algorithm can search one parameter. */
  public static List<String> searchable(String algorithm, Dimension dimension) {
    return algorithm.equals("grid")
            && dimension.kind() == Dimension.Kind.DOUBLE
            && dimension.step() == null
        ? List.of(
            "The grid algorithm needs a step for the parameter "
                + Names.quote(dimension.name())
                + ". Give it one, or list its values.")
        : List.of();
  }

  /** Checks that an algorithm can search a space with a budget. */
  public static List<String> space(
      String algorithm, List<Dimension> dimensions, @Nullable Integer maxTrials) {
    List<String> problems = new ArrayList<>();
    if (algorithm.equals("grid") && !dimensions.isEmpty()) {
      long points = Dimension.points(dimensions);
      if (maxTrials != null && points > 0 && maxTrials > points) {
        problems.add(
            "The grid has "
                + points
                + " points and the budget is "
                + maxTrials
                + " trials, which Katib refuses. Lower the budget to "
                + points
                + ".");
      }
    }
    if (algorithm.equals("cmaes")
        && dimensions.stream().filter(each -> !each.isChoice()).count() < 2) {
      problems.add("The cmaes algorithm needs at least two numeric ranges. Add one, or use tpe.");
    }
    return problems;
  }

  /** Each of ours also takes a seed. */
  private static Description ours(
      String name,
      StockService service,
      SamplerFactory sampler,
      Map<String, Setting> settings,
      String... required) {
    Map<String, Setting> all = new HashMap<>(settings);
    all.put(SEED, Setting.SEED);
    return new Description(name, service, sampler, all, List.of(required));
  }

  private static Description describe(String algorithm) {
    return ALL.stream().filter(each -> each.name.equals(algorithm)).findFirst().orElse(UNKNOWN);
  }

  private interface SamplerFactory {
    Sampler create(Space space, AlgorithmSpec algorithm, long seed);
  }

  /** One algorithm. With no settings listed, none is checked. */
  private record Description(
      String name,
      StockService service,
      @Nullable SamplerFactory sampler,
      Map<String, Setting> settings,
      List<String> required) {}
}
