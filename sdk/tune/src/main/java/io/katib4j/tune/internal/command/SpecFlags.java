package io.katib4j.tune.internal.command;

import io.katib4j.internal.Names;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code katib4j tune}, each named after the builder's method that it calls. */
final class SpecFlags {
  private static final Pattern SEARCH = Pattern.compile("(?s)([^=]+)=(\\w+)\\((.*)\\)");

  @Option(
      names = {"-p", "--parameter"},
      required = true,
      paramLabel = "NAME=SEARCH",
      description =
          "uniform(MIN,MAX), logUniform, integer, logInteger or choice(A,B). The first three also"
              + " take a step.")
  List<String> parameters = List.of();

  @Option(
      names = "--minimize",
      paramLabel = "METRIC",
      description = "The objective, if less is better.")
  @Nullable String minimize;

  @Option(
      names = "--maximize",
      paramLabel = "METRIC",
      description = "The objective, if more is better.")
  @Nullable String maximize;

  @Option(names = "--metric", paramLabel = "METRIC", description = "Another metric to read.")
  List<String> metrics = new ArrayList<>();

  @Option(names = "--rule", paramLabel = "RULE", description = "A condition between parameters.")
  List<String> rules = new ArrayList<>();

  @Option(names = "--baseline", paramLabel = "NAME=VALUE", description = "A present setting.")
  Map<String, String> baseline = new LinkedHashMap<>();

  @Option(names = "--file", paramLabel = "NAME=PATH", description = "A file or folder to ship.")
  Map<String, Path> files = new LinkedHashMap<>();

  @Option(names = "--env", paramLabel = "NAME=VALUE", description = "A variable of the command.")
  Map<String, String> env = new LinkedHashMap<>();

  @Option(names = "--start-from", paramLabel = "FILE", description = "An export to learn from.")
  List<Path> earlier = new ArrayList<>();

  @Option(names = "--algorithm", paramLabel = "NAME", description = "Default: auto.")
  String algorithm = "auto";

  @Option(names = "--seed", paramLabel = "N", description = "Default: a random one.")
  @Nullable Long seed;

  @Option(names = "--early-stopping", description = "End runs whose curves are behind.")
  boolean earlyStopping;

  @Option(names = "--max-trials", paramLabel = "N", description = "How many trials in all.")
  @Nullable Integer trials;

  @Option(names = "--parallel-trials", paramLabel = "N", description = "How many at once.")
  int parallel = 1;

  @Option(names = "--repeats", paramLabel = "N", description = "How often a point may run.")
  int repeats = 1;

  @Option(
      names = "--retries",
      paramLabel = "N",
      description = "How often a failed trial runs again.")
  int retries;

  @Option(
      names = "--patience",
      paramLabel = "N",
      description = "End after so many trials with no gain.")
  @Nullable Integer patience;

  @Option(names = "--time-budget", paramLabel = "TIME", description = "As in 90s, 15m or 2h.")
  @Nullable Duration time;

  @Option(
      names = "--trial-timeout",
      paramLabel = "TIME",
      description = "Fail a trial after so long.")
  @Nullable Duration timeout;

  @Option(names = "--cpu", paramLabel = "CORES", description = "Of each trial.")
  @Nullable Double cpu;

  @Option(names = "--memory", paramLabel = "SIZE", description = "Of each trial, as in 4Gi.")
  @Nullable String memory;

  TuneSpec build(String name) {
    if ((minimize == null) == (maximize == null)) {
      throw new IllegalArgumentException(
          "Name the objective with either --minimize or --maximize.");
    }
    TuneSpec.Builder spec =
        TuneSpec.builder(name).parallelTrials(parallel).repeats(repeats).retries(retries);
    parameters.forEach(each -> add(spec, each));
    Optional.ofNullable(minimize).ifPresent(spec::minimize);
    Optional.ofNullable(maximize).ifPresent(spec::maximize);
    metrics.forEach(spec::additionalMetrics);
    rules.forEach(spec::rule);
    files.forEach(spec::file);
    env.forEach(spec::env);
    earlier.forEach(spec::startFrom);
    spec.algorithm(
        seed == null ? Algorithm.named(algorithm) : Algorithm.named(algorithm).seed(seed));
    if (!baseline.isEmpty()) {
      spec.baseline(baseline);
    }
    if (earlyStopping) {
      spec.earlyStopping(EarlyStopping.auto());
    }
    Optional.ofNullable(trials).ifPresent(spec::maxTrials);
    Optional.ofNullable(patience).ifPresent(spec::patience);
    Optional.ofNullable(time).ifPresent(spec::timeBudget);
    Optional.ofNullable(timeout).ifPresent(spec::trialTimeout);
    Optional.ofNullable(cpu).ifPresent(spec::cpu);
    Optional.ofNullable(memory).ifPresent(spec::memory);
    return spec.build();
  }

  private static void add(TuneSpec.Builder spec, String text) {
    Matcher parts = SEARCH.matcher(text.strip());
    Search search;
    try {
      search =
          parts.matches()
              ? search(parts.group(2), List.of(parts.group(3).strip().split("\\s*,\\s*", -1)))
              : null;
    } catch (NumberFormatException e) {
      search = null;
    }
    if (search == null) {
      throw new IllegalArgumentException(
          "Cannot read the parameter "
              + Names.quote(text)
              + ". Write it like 'lr=logUniform(1e-4,1)', 'drop=uniform(0,0.5)',"
              + " 'layers=integer(1,4)' or 'kind=choice(a,b)'.");
    }
    spec.parameter(parts.group(1).strip(), search);
  }

  private static @Nullable Search search(String kind, List<String> words) {
    if (kind.equals("choice")) {
      // Numbers are searched in their order, but only if the command gets them as they were typed.
      boolean numbers =
          words.stream()
              .allMatch(
                  word ->
                      word.matches("-?\\d+(\\.\\d+)?")
                          && new BigDecimal(word).toString().equals(word));
      return Search.choice(numbers ? words.stream().map(BigDecimal::new).toList() : words);
    }
    IntToDoubleFunction real = i -> Double.parseDouble(words.get(i));
    IntUnaryOperator whole = i -> Integer.parseInt(words.get(i));
    return switch (kind + words.size()) {
      case "uniform2" -> Search.uniform(real.applyAsDouble(0), real.applyAsDouble(1));
      case "uniform3" ->
          Search.uniform(real.applyAsDouble(0), real.applyAsDouble(1), real.applyAsDouble(2));
      case "logUniform2" -> Search.logUniform(real.applyAsDouble(0), real.applyAsDouble(1));
      case "logUniform3" ->
          Search.logUniform(real.applyAsDouble(0), real.applyAsDouble(1), real.applyAsDouble(2));
      case "integer2" -> Search.integer(whole.applyAsInt(0), whole.applyAsInt(1));
      case "integer3" ->
          Search.integer(whole.applyAsInt(0), whole.applyAsInt(1), whole.applyAsInt(2));
      case "logInteger2" -> Search.logInteger(whole.applyAsInt(0), whole.applyAsInt(1));
      default -> null;
    };
  }
}
