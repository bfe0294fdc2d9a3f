package io.katib4j.tune.internal.spec;

import io.katib4j.KatibException;
import io.katib4j.internal.Values;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.TrialPlan;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * All that defines an experiment, apart from its code and files.
 *
 * @param queued parameter sets, whole or partial, to try before the algorithm chooses
 */
public record Study(
    String name,
    List<Dimension> dimensions,
    Map<String, String> constants,
    Goal goal,
    AlgorithmSpec algorithm,
    Budget budget,
    Limits limits,
    @Nullable Stopping stopping,
    List<Map<String, String>> queued,
    Resources resources,
    List<Prior> priors) {

  private static final int MAX_NAMESAKES = 10_000;

  public Study(
      String name,
      List<Dimension> dimensions,
      Map<String, String> constants,
      Goal goal,
      AlgorithmSpec algorithm,
      Budget budget,
      Limits limits,
      @Nullable Stopping stopping,
      List<Map<String, String>> queued,
      Resources resources) {
    this(
        name,
        dimensions,
        constants,
        goal,
        algorithm,
        budget,
        limits,
        stopping,
        queued,
        resources,
        List.of());
  }

  public Study withPriors(List<Prior> others) {
    return new Study(
        name,
        dimensions,
        constants,
        goal,
        algorithm,
        budget,
        limits,
        stopping,
        queued,
        resources,
        others);
  }

  public Study withQueued(List<Map<String, String>> others) {
    return new Study(
        name,
        dimensions,
        constants,
        goal,
        algorithm,
        budget,
        limits,
        stopping,
        others,
        resources,
        priors);
  }

  public Study withName(String other) {
    return new Study(
        other,
        dimensions,
        constants,
        goal,
        algorithm,
        budget,
        limits,
        stopping,
        queued,
        resources,
        priors);
  }

  public Study withBudget(Budget other) {
    return new Study(
        name,
        dimensions,
        constants,
        goal,
        algorithm,
        other,
        limits,
        stopping,
        queued,
        resources,
        priors);
  }

  public Study withAlgorithm(AlgorithmSpec other) {
    return new Study(
        name,
        dimensions,
        constants,
        goal,
        other,
        budget,
        limits,
        stopping,
        queued,
        resources,
        priors);
  }

  /** Returns the study with a random seed, unless it has one. Its algorithm must take a seed. */
  public Study seeded() {
    if (algorithm.settings().containsKey(AlgorithmSpec.SEED)) {
      return this;
    }
    Map<String, String> settings = new LinkedHashMap<>(algorithm.settings());
    settings.put(AlgorithmSpec.SEED, Integer.toString(new SplittableRandom().nextInt() >>> 1));
    return withAlgorithm(new AlgorithmSpec(algorithm.name(), settings));
  }

  /** Returns the first of {@code NAME}, {@code NAME-2} and so on that {@code claim} accepts. */
  public String claimName(Predicate<String> claim) {
    for (int i = 1; i <= MAX_NAMESAKES; i++) {
      String suffix = i == 1 ? "" : "-" + i;
      String candidate =
          name.substring(0, Math.min(name.length(), KatibRules.MAX_NAME_LENGTH - suffix.length()))
              + suffix;
      if (claim.test(candidate)) {
        return candidate;
      }
    }
    throw new KatibException(
        "Cannot name the experiment: "
            + MAX_NAMESAKES
            + " are already called "
            + name
            + ". Delete some, or choose another name.");
  }

  public Map<String, String> withConstants(Map<String, String> parameters) {
    Map<String, String> values = new LinkedHashMap<>(parameters);
    values.putAll(constants);
    return values;
  }

  public Conditions conditions() {
    Conditions conditions = new Conditions();
    dimensions.forEach(each -> conditions.add(each.name(), each.when()));
    return conditions;
  }

  /** Returns what a trial with these parameters reads. */
  public Values values(Map<String, String> parameters) {
    return new Values(withConstants(parameters), conditions());
  }

  /** Returns what a trial needs, given how its parameters are carried and where its files lie. */
  public TrialPlan plan(Map<String, ParameterCodec> codecs, Map<String, String> files) {
    return new TrialPlan(
            goal.scoring(),
            stopping == null ? new long[0] : stopping.rungs(),
            codecs,
            constants,
            files)
        .under(conditions())
        .runBy(resources.workers());
  }
}
