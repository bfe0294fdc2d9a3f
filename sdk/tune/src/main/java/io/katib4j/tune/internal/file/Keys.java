package io.katib4j.tune.internal.file;

import static io.katib4j.tune.internal.file.Form.LONG;
import static io.katib4j.tune.internal.file.Form.NUMBER;
import static io.katib4j.tune.internal.file.Form.SWITCH;
import static io.katib4j.tune.internal.file.Form.TEXT;
import static io.katib4j.tune.internal.file.Form.TIME;
import static io.katib4j.tune.internal.file.Form.WHOLE;
import static io.katib4j.tune.internal.file.Key.many;
import static io.katib4j.tune.internal.file.Key.named;
import static io.katib4j.tune.internal.file.Key.one;

import io.katib4j.internal.Names;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.MetricStrategy;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.manifest.Value;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one table of keys, which drives reading, writing, the flags and the schema; and what one
 * reading gathers.
 */
public final class Keys {
  private static final Form<String> METRIC = TEXT.labelled("METRIC");
  private static final Form<MetricStrategy> STRATEGY =
      Form.oneOf("min", "max", "latest")
          .map(word -> MetricStrategy.valueOf(word.toUpperCase(Locale.ROOT)));
  private static final Form<String> RULE = Form.oneOf("auto", "median", "successiveHalving");
  private static final Map<String, ?> RULES =
      Map.of("median", WHOLE.list().schema(), "successiveHalving", WHOLE.list().schema());
  private static final Form<Optional<EarlyStopping>> STOPPING =
      new Form<>(
          SWITCH.label(),
          Form.either(Form.either(SWITCH.schema(), RULE.schema()), Form.fields(RULES)),
          Keys::stopping);

  List<String> command = List.of();
  Path directory;

  private final Path folder;
  private final Function<String, @Nullable String> variables;
  private final BiConsumer<TuneSpec.Builder, String> startFrom;
  private final Map<String, String> baseline = new LinkedHashMap<>();
  private final Map<String, Object> settings = new LinkedHashMap<>();
  private String algorithm = AlgorithmSpec.AUTO;

  /** Paths start at {@code folder}, and {@code startFrom} adds an experiment by its name. */
  Keys(
      Path folder,
      Function<String, @Nullable String> variables,
      BiConsumer<TuneSpec.Builder, String> startFrom) {
    this.folder = folder;
    this.directory = folder;
    this.variables = variables;
    this.startFrom = startFrom;
  }

  /** Returns the keys, for those who read no file. */
  public static List<Key<?>> all() {
    return new Keys(Path.of(""), name -> null, (spec, name) -> {}).table();
  }

  List<Key<?>> table() {
    Form<Path> path = new Form<>("PATH", TEXT.schema(), this::path);
    Form<String> variable =
        new Form<>(
            "VALUE",
            Form.either(TEXT.schema(), Form.fields(Map.of("fromEnv", TEXT.schema()))),
            this::variable);
    Form<Value> earlier = new Form<>("NAME|FILE", TEXT.schema(), at -> at);
    return List.of(
        one("name", TEXT.labelled(""), (b, name) -> {}, Study::name, "The experiment's name."),
        one(
            "command",
            TEXT.list(),
            (b, words) -> command = words,
            s -> null,
            "The program and its arguments. No shell runs."),
        one(
            "directory",
            new Form<>("", TEXT.schema(), this::directory),
            (b, at) -> directory = at,
            s -> null,
            "Where it runs. Default: this file's folder."),
        named(
            "parameters",
            Searches.FORM,
            TuneSpec.Builder::parameter,
            FileParts::parameters,
            "uniform(MIN,MAX), logUniform, integer, logInteger or choice(A,B). The first three also"
                + " take a step."),
        named(
            "constant",
            TEXT,
            TuneSpec.Builder::constant,
            Study::constants,
            "A value that every trial gets."),
        many(
            "rule",
            TEXT,
            TuneSpec.Builder::rule,
            s -> s.protocol().rules(),
            "A condition between parameters."),
        many(
            "minimize",
            METRIC,
            TuneSpec.Builder::minimize,
            s -> FileParts.aims(s, false),
            "An objective, if less is better."),
        many(
            "maximize",
            METRIC,
            TuneSpec.Builder::maximize,
            s -> FileParts.aims(s, true),
            "An objective, if more is better."),
        named(
            "requireAtMost",
            NUMBER,
            TuneSpec.Builder::requireAtMost,
            s -> FileParts.bounds(s, true),
            "A metric's upper bound."),
        named(
            "requireAtLeast",
            NUMBER,
            TuneSpec.Builder::requireAtLeast,
            s -> FileParts.bounds(s, false),
            "A metric's lower bound."),
        one(
            "goal",
            NUMBER,
            TuneSpec.Builder::goal,
            s -> s.goal().target(),
            "End once the objective is this good."),
        many(
            "additionalMetrics",
            METRIC,
            TuneSpec.Builder::additionalMetrics,
            FileParts::additional,
            "Another metric to read."),
        named(
            "metricStrategy",
            STRATEGY,
            TuneSpec.Builder::metricStrategy,
            s -> s.goal().strategies(),
            "Which value counts."),
        many(
            "metricPattern",
            TEXT,
            TuneSpec.Builder::metricPattern,
            s -> s.protocol().metricPatterns(),
            "A regex for a name and a value."),
        named("baseline", TEXT, this::baseline, s -> s.protocol().baseline(), "A present setting."),
        many(
            "tryFirst",
            TEXT.byName(),
            TuneSpec.Builder::tryFirst,
            Study::queued,
            "A point to try first."),
        many(
            "startFrom",
            earlier,
            this::startFrom,
            s -> null,
            "An experiment or an export to learn from."),
        one(
            "algorithm",
            new Form<>("NAME", TEXT.schema(), Keys::algorithmName),
            (b, name) -> algorithm = name,
            s -> s.algorithm().name(),
            "Default: auto."),
        one(
            "seed",
            LONG,
            (b, seed) -> settings.put(AlgorithmSpec.SEED, seed),
            FileParts::seed,
            "Default: a random one."),
        named(
            "setting",
            TEXT,
            (b, name, value) -> settings.put(name, value),
            FileParts::settings,
            "One of the algorithm's."),
        one(
            "earlyStopping",
            STOPPING,
            (b, rule) -> rule.ifPresent(b::earlyStopping),
            FileParts::rule,
            "End runs whose curves are behind."),
        one(
            "maxTrials",
            WHOLE,
            TuneSpec.Builder::maxTrials,
            s -> FileParts.unless(Integer.MAX_VALUE, s.budget().maxTrials()),
            "How many trials in all."),
        one(
            "parallelTrials",
            WHOLE,
            TuneSpec.Builder::parallelTrials,
            s -> FileParts.unless(1, s.budget().parallelTrials()),
            "How many at once."),
        one(
            "maxFailedTrials",
            WHOLE,
            TuneSpec.Builder::maxFailedTrials,
            s -> s.budget().maxFailedTrials(),
            "How many may fail."),
        one(
            "repeats",
            WHOLE,
            TuneSpec.Builder::repeats,
            s -> FileParts.unless(1, s.protocol().repeats()),
            "How often a point may run."),
        one(
            "retries",
            WHOLE,
            TuneSpec.Builder::retries,
            s -> FileParts.unless(0, s.limits().retries()),
            "How often a failed trial runs again."),
        one(
            "patience",
            WHOLE,
            TuneSpec.Builder::patience,
            s -> s.protocol().patience(),
            "End after so many trials with no gain."),
        one(
            "timeBudget",
            TIME,
            TuneSpec.Builder::timeBudget,
            s -> FileParts.time(s.budget().timeMillis()),
            "As in 90s, 15m or 2h."),
        one(
            "cost",
            METRIC,
            TuneSpec.Builder::cost,
            s -> s.protocol().cost(),
            "What a trial costs, for auto to weigh."),
        one(
            "trialTimeout",
            TIME,
            TuneSpec.Builder::trialTimeout,
            s -> FileParts.time(s.limits().trialTimeoutMillis()),
            "Fail a trial after so long."),
        named("file", path, TuneSpec.Builder::file, s -> null, "A file or folder to ship."),
        named("env", variable, TuneSpec.Builder::env, FileParts::env, "A variable of the command."),
        one(
            "cpu",
            NUMBER,
            TuneSpec.Builder::cpu,
            s -> s.resources().cpu(),
            "The cores of each trial."),
        one(
            "memory",
            TEXT.labelled("SIZE"),
            TuneSpec.Builder::memory,
            s -> FileParts.size(s.resources().memoryBytes()),
            "Of each trial, as in 4Gi."),
        one(
            "workers",
            WHOLE,
            TuneSpec.Builder::workers,
            s -> FileParts.unless(1, s.resources().workers()),
            "The processes of each trial."),
        many(
            "jvmOptions",
            TEXT,
            TuneSpec.Builder::jvmOptions,
            s -> s.resources().jvmOptions(),
            "An option of each trial's JVM."),
        one(
            "reuseJvms",
            SWITCH,
            TuneSpec.Builder::reuseJvms,
            s -> FileParts.unless(false, s.resources().reuseJvms()),
            "Let trials share a JVM."));
  }

  Algorithm algorithm() {
    Algorithm all = Algorithm.named(algorithm);
    for (var each : settings.entrySet()) {
      all = all.setting(each.getKey(), each.getValue());
    }
    return all;
  }

  /** A flag has no line, and its path starts where it was typed. */
  private Path path(Value at) {
    Form.require(!TEXT.read(at).isBlank(), at, "a path.");
    return (at.line() == 0 ? Path.of("") : folder)
        .resolve(at.source())
        .toAbsolutePath()
        .normalize();
  }

  private Path directory(Value at) {
    Form.require(Files.isDirectory(path(at)), at, "a folder that exists.");
    return path(at);
  }

  /** A cluster may have algorithms of its own, so only a slip of a known name is refused. */
  private static String algorithmName(Value at) {
    String name = TEXT.read(at).replace("bayesianOptimization", "bayesianoptimization");
    List<String> known =
        Stream.concat(Stream.of(AlgorithmSpec.AUTO), Algorithms.STOCK.stream()).toList();
    String slip =
        Names.suggestion(
            name,
            known.stream().filter(each -> Math.abs(each.length() - name.length()) < 2).toList());
    Form.require(known.contains(name) || slip.isEmpty(), at, "an algorithm." + slip);
    return name;
  }

  private String variable(Value at) {
    if (!at.json().isObject()) {
      return TEXT.read(at);
    }
    at.keys().forEach((key, value) -> Form.requireKnown(key, value, List.of("fromEnv")));
    String name = TEXT.read(at.get("fromEnv"));
    String value = variables.apply(name);
    if (value == null) {
      throw new Form.Mistake(
          at, "comes from the variable " + Names.quote(name) + ", which is not set. Export it.");
    }
    return value;
  }

  private void baseline(TuneSpec.Builder spec, String name, String value) {
    baseline.put(name, value);
    spec.baseline(baseline);
  }

  private void startFrom(TuneSpec.Builder spec, Value at) {
    if (TEXT.read(at).matches("[a-z][a-z0-9-]*") && !Files.isRegularFile(path(at))) {
      startFrom.accept(spec, at.source());
    } else {
      spec.startFrom(path(at));
    }
  }

  private static Optional<EarlyStopping> stopping(Value at) {
    if (at.json().isObject()) {
      at.keys().forEach((key, value) -> Form.requireKnown(key, value, RULES.keySet()));
      Value median = at.get("median");
      List<Integer> n =
          at.keys().size() == 1
              ? WHOLE.list().read(median.exists() ? median : at.get("successiveHalving"))
              : List.of();
      Form.require(n.size() == 2, at, "one rule with two numbers, as in {median: [4, 3]}.");
      return Optional.of(
          median.exists()
              ? EarlyStopping.median(n.get(0), n.get(1))
              : EarlyStopping.successiveHalving(n.get(0), n.get(1)));
    }
    if (at.json().isBoolean() || at.source().matches("true|false")) {
      return SWITCH.read(at) ? Optional.of(EarlyStopping.auto()) : Optional.empty();
    }
    return Optional.of(
        switch (RULE.read(at)) {
          case "auto" -> EarlyStopping.auto();
          case "median" -> EarlyStopping.median();
          default -> EarlyStopping.successiveHalving();
        });
  }
}
