package io.katib4j.tune.internal.search;

import static java.util.stream.Collectors.joining;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The suggestion services of a stock Katib, and what each cannot do. */
public enum StockService {
  HYPEROPT,
  OPTUNA,
  GOPTUNA,
  SKOPT,
  HYPERBAND,
  PBT,
  NAS,
  /** One that a cluster's administrator may have added. */
  UNKNOWN;

  private static final int MAX_PBT_NAME = 26;

  /** Returns whether it passes over a setting that it does not know. */
  public boolean ignoresUnknownSettings() {
    return this == GOPTUNA || this == HYPERBAND || this == PBT;
  }

  /** Returns what is sure to hang or crash there, as sentences with the cause and the fix. */
  public List<String> refusals(Study study) {
    // A study's lists are declared to hyperband as text.
    List<Dimension> declared =
        study.dimensions().stream()
            .map(
                each ->
                    this == HYPERBAND && each.isChoice()
                        ? Dimension.choice(each.name(), each.choices(), false)
                        : each)
            .toList();
    List<String> refusals =
        new ArrayList<>(refusals(study.name(), study.algorithm(), declared, study.budget()));
    Protocol protocol = study.protocol();
    List<String> unknown = new ArrayList<>();
    Map.of(
            "repeats",
            protocol.repeats() > 1,
            "baseline",
            !protocol.baseline().isEmpty(),
            "rule",
            !protocol.rules().isEmpty(),
            "patience",
            protocol.patience() != null,
            "cost",
            protocol.cost() != null)
        .forEach(
            (call, used) -> {
              if (used) {
                unknown.add(call);
              }
            });
    if (!unknown.isEmpty()) {
      refusals.add(
          "Katib's own services cannot honour "
              + unknown.stream().sorted().collect(joining(" or "))
              + ". Remove that, or use Katib4j's own suggestion service.");
    }
    return refusals;
  }

  /** Returns the same for an experiment that has no study, such as a manifest. */
  public List<String> refusals(
      String name, AlgorithmSpec algorithm, List<Dimension> dimensions, Budget budget) {
    return switch (this) {
      case SKOPT -> skoptRefusals(algorithm);
      case HYPERBAND -> hyperbandRefusals(algorithm, dimensions, budget);
      case PBT -> pbtRefusals(name, algorithm, dimensions);
      case NAS ->
          List.of(
              "The "
                  + algorithm.name()
                  + " algorithm searches architectures, not parameters. Write an Experiment with"
                  + " nasConfig, and submit it with create(manifest).");
      default -> List.of();
    };
  }

  /** Returns what it will not honour of this study, however the parameters are put to it. */
  public List<String> warnings(Study study) {
    List<String> warnings = new ArrayList<>();
    String algorithm = study.algorithm().name();
    if (!study.queued().isEmpty()) {
      warnings.add(
          "Katib's own services cannot be given parameters to try first, so tryFirst is not"
              + " applied.");
    }
    if (!study.protocol().guesses().isEmpty()) {
      warnings.add("Katib's own services cannot be given a guess, so near is not applied.");
    }
    if (!study.priors().isEmpty()) {
      warnings.add(
          "Katib's own services cannot learn from an earlier result, so startFrom is not applied.");
    }
    if (!study.goal().further().isEmpty() || !study.goal().constraints().isEmpty()) {
      warnings.add(
          "Katib's own services search by the first objective alone. Further objectives and"
              + " constraints only sort the results.");
    }
    if (study.dimensions().stream().anyMatch(each -> !each.when().isEmpty())) {
      warnings.add(
          "Katib's own services also draw inactive parameters, so they may repeat a trial.");
    }
    if (!algorithm.equals("grid") && Dimension.points(study.dimensions()) != Long.MAX_VALUE) {
      warnings.add(
          "Katib's " + algorithm + " may try a point of this finite space more than once.");
    }
    if (study.budget().timeMillis() != null) {
      warnings.add(
          "With Katib's own services, timeBudget holds only while a client awaits the experiment.");
    }
    if (study.budget().maxFailedTrials() == null
        && study.budget().maxTrials() > Budget.HOPELESS_FAILURES) {
      warnings.add(
          "With Katib's own services, an experiment whose trials all fail ends early only while a"
              + " client awaits it. Set maxFailedTrials for a limit that always holds.");
    }
    for (Dimension each : study.dimensions()) {
      if (each.isChoice() && algorithm.equals("cmaes")) {
        warnings.add(
            "Katib's cmaes draws "
                + subject(each)
                + " at random, since it learns only ranges. Use tpe to learn choices.");
      }
      if (each.log() && this == PBT) {
        warnings.add(
            "The pbt algorithm draws " + subject(each) + " uniformly, and not on a log scale.");
      }
    }
    if (this == PBT) {
      warnings.add(
          "Katib's pbt gives no checkpoint volume to trials that push their metrics, so each starts"
              + " from scratch.");
      if (study.dimensions().stream().map(Dimension::kind).distinct().count() > 1) {
        warnings.add(
            "Katib's pbt often stalls on a space that mixes kinds of parameter. Keep to one kind.");
      }
    }
    if (this == HYPERBAND) {
      warnings.add("Katib's hyperband hangs if any trial fails.");
    }
    if (this == OPTUNA) {
      warnings.add(
          "Katib's "
              + algorithm
              + " forgets its trials if its pod restarts, and then repeats points.");
    }
    return warnings;
  }

  /** Katib's hyperband starts its first bracket all at once, and refuses to run with less room. */
  private static List<String> parallel(AlgorithmSpec algorithm, int parallelTrials) {
    String resource = algorithm.settings().getOrDefault(Rungs.MOST, "");
    if (Algorithms.stockService(algorithm.name()) != HYPERBAND
        || !Setting.POSITIVE.accepts().test(resource)) {
      return List.of();
    }
    int eta = (int) Rungs.eta(algorithm);
    double needed =
        eta < 2 ? 1 : Math.pow(eta, (int) (Math.log(Double.parseDouble(resource)) / Math.log(eta)));
    return parallelTrials >= needed
        ? List.of()
        : List.of(
            "The hyperband algorithm needs "
                + Dimension.plain(needed)
                + " parallel trials for its r_l and eta, but has "
                + parallelTrials
                + ". Allow more, or lower r_l.");
  }

  private static List<String> skoptRefusals(AlgorithmSpec algorithm) {
    List<String> refusals = new ArrayList<>();
    if (algorithm.number("n_initial_points", 1) == 0) {
      refusals.add(
          "Katib's bayesianoptimization hangs when n_initial_points is 0. Set it to 1 or more.");
    }
    String estimator = algorithm.settings().getOrDefault("base_estimator", "GP");
    if (!estimator.equals("GP") && "lbfgs".equals(algorithm.settings().get("acq_optimizer"))) {
      refusals.add(
          "Katib's bayesianoptimization hangs on the base_estimator "
              + estimator
              + " with lbfgs, since trees have no gradient. Set acq_optimizer to sampling.");
    }
    String acquisition = algorithm.settings().getOrDefault("acq_func", "");
    if (acquisition.equals("EIps") || acquisition.equals("PIps")) {
      refusals.add(
          "Katib's bayesianoptimization crashes on the acq_func "
              + acquisition
              + ", which needs times that it is not given. Use "
              + acquisition.substring(0, 2)
              + ".");
    }
    return refusals;
  }

  private static List<String> hyperbandRefusals(
      AlgorithmSpec algorithm, List<Dimension> dimensions, Budget budget) {
    List<String> refusals = new ArrayList<>(parallel(algorithm, budget.parallelTrials()));
    for (Dimension each : dimensions) {
      if (each.kind() == Dimension.Kind.DISCRETE
          && !each.choices().stream().allMatch(choice -> choice.matches("[-+]?\\d+"))) {
        refusals.add(
            "Katib's hyperband hangs on "
                + subject(each)
                + ", as it reads a list of numbers as whole numbers. Use a range, or list the"
                + " values as categorical text.");
      }
    }
    if (budget.maxTrials() - 1 > budget.parallelTrials()) {
      refusals.add(
          "Katib's hyperband hangs after its first rung when maxTrials ("
              + (budget.maxTrials() == Integer.MAX_VALUE
                  ? "no limit"
                  : Integer.toString(budget.maxTrials()))
              + ") is above parallelTrials + 1. Lower maxTrials to "
              + (budget.parallelTrials() + 1)
              + ", or use Katib4j's own suggestion service.");
    }
    return refusals;
  }

  private static List<String> pbtRefusals(
      String name, AlgorithmSpec algorithm, List<Dimension> dimensions) {
    List<String> refusals = new ArrayList<>();
    for (Dimension each : dimensions) {
      if (!each.isChoice() && each.step() == null) {
        refusals.add("The pbt algorithm needs a step for " + subject(each) + ". Give it one.");
      }
    }
    if (algorithm.settings().containsKey("resample_probability")) {
      refusals.add("Katib's pbt crashes on the setting resample_probability. Remove it.");
    }
    if (name.length() > MAX_PBT_NAME) {
      refusals.add(
          "The name "
              + Names.quote(name)
              + " makes pbt's trial names too long. Shorten it to "
              + MAX_PBT_NAME
              + " characters.");
    }
    return refusals;
  }

  private static String subject(Dimension dimension) {
    return "the parameter " + Names.quote(dimension.name());
  }
}
