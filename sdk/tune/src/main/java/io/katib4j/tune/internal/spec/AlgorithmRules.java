package io.katib4j.tune.internal.spec;

import io.katib4j.internal.Names;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.DoublePredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The settings that the algorithms of a stock Katib take. */
public final class AlgorithmRules {
  private static final Value SEED = whole(0, (1L << 32) - 1);
  private static final Value COUNT = whole(1, Integer.MAX_VALUE);
  private static final Value POSITIVE = number("a number above 0", x -> x > 0);
  private static final Value FRACTION = number("a number from 0 to 1", x -> x >= 0 && x <= 1);
  private static final Value TEXT = new Value("any text", text -> true);

  private static final Map<String, Map<String, Value>> SETTINGS =
      Map.of(
          "random", Map.of(AlgorithmSpec.SEED, SEED),
          "grid", Map.of(AlgorithmSpec.SEED, SEED),
          "sobol", Map.of(AlgorithmSpec.SEED, SEED),
          "tpe",
              Map.of(
                  AlgorithmSpec.SEED,
                  SEED,
                  "gamma",
                  number("a number between 0 and 1", x -> x > 0 && x < 1),
                  "prior_weight",
                  POSITIVE,
                  "n_EI_candidates",
                  COUNT),
          "multivariate-tpe",
              Map.of(
                  AlgorithmSpec.SEED,
                  SEED,
                  "n_startup_trials",
                  whole(0, Integer.MAX_VALUE),
                  "n_ei_candidates",
                  COUNT),
          "cmaes",
              Map.of(
                  AlgorithmSpec.SEED,
                  SEED,
                  "sigma",
                  POSITIVE,
                  "restart_strategy",
                  oneOf("none", "ipop", "bipop")),
          "bayesianoptimization",
              Map.of(
                  AlgorithmSpec.SEED,
                  SEED,
                  "base_estimator",
                  oneOf("GP", "RF", "ET", "GBRT"),
                  "n_initial_points",
                  whole(0, Integer.MAX_VALUE),
                  "acq_func",
                  oneOf("gp_hedge", "LCB", "EI", "PI", "EIps", "PIps"),
                  "acq_optimizer",
                  oneOf("auto", "sampling", "lbfgs")),
          "hyperband",
              Map.of("r_l", POSITIVE, "resource_name", TEXT, "eta", number("a number", x -> true)),
          "pbt",
              Map.of(
                  "suggestion_trial_dir", TEXT,
                  "n_population", whole(5, Integer.MAX_VALUE),
                  "truncation_threshold", FRACTION,
                  "resample_probability", FRACTION));

  private static final Map<String, List<String>> REQUIRED =
      Map.of(
          "hyperband", List.of("r_l", "resource_name"),
          "pbt", List.of("suggestion_trial_dir", "n_population", "truncation_threshold"));

  /** The algorithms that a stock Katib is configured with. */
  public static final List<String> STOCK =
      Stream.concat(SETTINGS.keySet().stream(), Stream.of("enas", "darts")).sorted().toList();

  private AlgorithmRules() {}

  /** Returns whether the algorithm's service passes over a setting it does not know. */
  public static boolean ignoresUnknownSettings(String algorithm) {
    return Set.of("cmaes", "sobol", "hyperband", "pbt").contains(algorithm);
  }

  public static List<String> settingName(String algorithm, String setting) {
    Map<String, Value> known = SETTINGS.get(algorithm);
    if (known == null || known.containsKey(setting)) {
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
    Value value = SETTINGS.getOrDefault(algorithm, Map.of()).get(setting);
    return value == null || value.accepts.test(text)
        ? List.of()
        : List.of(
            "The setting "
                + setting
                + " of "
                + algorithm
                + " is "
                + Names.quote(text)
                + ", but must be "
                + value.expected
                + ".");
  }

  public static List<String> required(AlgorithmSpec algorithm, Collection<String> parameters) {
    List<String> problems = new ArrayList<>();
    for (String setting : REQUIRED.getOrDefault(algorithm.name(), List.of())) {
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

  /** Hyperband starts its first bracket all at once, and refuses to run with less room. */
  public static List<String> parallel(AlgorithmSpec algorithm, int parallelTrials) {
    String resource = algorithm.settings().getOrDefault("r_l", "");
    String given = algorithm.settings().getOrDefault("eta", "");
    if (!algorithm.name().equals("hyperband") || !POSITIVE.accepts.test(resource)) {
      return List.of();
    }
    int eta = POSITIVE.accepts.test(given) ? (int) Double.parseDouble(given) : 3;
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

  private static Value whole(long least, long most) {
    return new Value(
        "a whole number from " + least + " to " + most,
        text ->
            text.matches("\\d{1,18}")
                && Long.parseLong(text) >= least
                && Long.parseLong(text) <= most);
  }

  private static Value number(String expected, DoublePredicate range) {
    return new Value(
        expected,
        text ->
            text.matches("[+-]?(\\d++\\.?\\d*+|\\.\\d+)([eE][+-]?\\d+)?")
                && range.test(Double.parseDouble(text)));
  }

  private static Value oneOf(String... values) {
    return new Value("one of " + List.of(values), List.of(values)::contains);
  }

  private record Value(String expected, Predicate<String> accepts) {}
}
