package io.katib4j.tune.internal.spec;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import io.katib4j.KatibException;
import io.katib4j.internal.Values;
import io.katib4j.internal.program.Dialect;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.Decoder;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.TrialPlan;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that defines an experiment, apart from its code and files.
 *
 * @param command what it tunes, if that is a command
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
    List<Prior> priors,
    Protocol protocol,
    @Nullable Invocation command) {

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
        List.of(),
        Protocol.PLAIN,
        null);
  }

  public Study withCommand(@Nullable Invocation other) {
    return with(name, algorithm, budget, queued, resources, priors, protocol, other);
  }

  public Study withPriors(List<Prior> others) {
    return with(name, algorithm, budget, queued, resources, others, protocol, command);
  }

  public Study withQueued(List<Map<String, String>> others) {
    return with(name, algorithm, budget, others, resources, priors, protocol, command);
  }

  public Study withName(String other) {
    return with(other, algorithm, budget, queued, resources, priors, protocol, command);
  }

  public Study withBudget(Budget other) {
    return with(name, algorithm, other, queued, resources, priors, protocol, command);
  }

  public Study withAlgorithm(AlgorithmSpec other) {
    return with(name, other, budget, queued, resources, priors, protocol, command);
  }

  public Study withEnv(Map<String, String> env) {
    Resources other =
        new Resources(
            resources.cpu(),
            resources.memoryBytes(),
            env,
            resources.jvmOptions(),
            resources.workers(),
            resources.reuseJvms());
    return with(name, algorithm, budget, queued, other, priors, protocol, command);
  }

  public Study withProtocol(Protocol other) {
    return with(name, algorithm, budget, queued, resources, priors, other, command);
  }

  private Study with(
      String name,
      AlgorithmSpec algorithm,
      Budget budget,
      List<Map<String, String>> queued,
      Resources resources,
      List<Prior> priors,
      Protocol protocol,
      @Nullable Invocation command) {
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
        priors,
        protocol,
        command);
  }

  /** Returns its algorithm's seed; or 0 if that has none, or one that is no number. */
  public long seed() {
    return requireNonNullElse(
        Longs.tryParse(algorithm.settings().getOrDefault(AlgorithmSpec.SEED, "")), 0L);
  }

  /** Returns the dimensions as trials can have them: with the baseline's values too. */
  public List<Dimension> carried() {
    return dimensions.stream()
        .map(each -> each.admitting(protocol.baseline().get(each.name())))
        .toList();
  }

  /**
   * Returns values as the parameters write them, in their order. Those of constants and of inactive
   * parameters are left out, and unknown ones come last.
   */
  public Map<String, String> written(Map<String, String> given) {
    Map<String, String> values = new LinkedHashMap<>();
    for (Dimension each : dimensions) {
      String text = given.get(each.name());
      if (text != null) {
        values.put(each.name(), requireNonNullElse(each.canonical(text), text));
      }
    }
    Map<String, String> written = conditions().active(values::get);
    given.forEach(
        (name, text) -> {
          if (!values.containsKey(name) && !text.equals(constants.get(name))) {
            written.put(name, text);
          }
        });
    return written;
  }

  /** Returns whether values are those of a baseline that lies outside the space. */
  public boolean isOutside(Map<String, String> values) {
    return protocol.isBaseline(values)
        && dimensions.stream()
            .anyMatch(
                each ->
                    values.containsKey(each.name())
                        && each.canonical(values.get(each.name())) == null);
  }

  /** Returns the study with a random seed, unless it has one. Its algorithm must take a seed. */
  public Study seeded() {
    if (algorithm.settings().containsKey(AlgorithmSpec.SEED)) {
      return this;
    }
    return withAlgorithm(
        algorithm.with(
            AlgorithmSpec.SEED, Integer.toString(new SplittableRandom().nextInt() >>> 1)));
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

  /** Returns the names of its parameters and constants. */
  public List<String> names() {
    return Stream.concat(dimensions.stream().map(Dimension::name), constants.keySet().stream())
        .toList();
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
            new Decoder(codecs, conditions(), constants),
            files)
        .byReports(stopping != null && stopping.countsReports())
        .speaking(dialect())
        .runBy(resources.workers());
  }

  /** Returns how a command prints its metrics and takes its parameters. */
  public Dialect dialect() {
    return new Dialect(
        protocol.metricPatterns().stream().map(MetricPatterns::form).toList(),
        dimensions.stream()
            .filter(each -> !List.of("true", "false").containsAll(each.choices()))
            .map(Dimension::name)
            .toList());
  }
}
