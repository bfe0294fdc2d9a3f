package io.katib4j.benchmarks;

import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.TrialState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Parameter importance beside Optuna's evaluators, on the very same trials. */
public final class ImportanceBenchmarks {
  private static final List<String> SAMPLERS =
      List.of(
          "random", "grid", "sobol", "tpe", "cmaes", "bayesianoptimization", "auto", "hyperband");
  private static final List<Integer> TRIALS = List.of(30, 100);
  private static final List<String> METHODS = List.of("ours", "fANOVA", "PED-ANOVA");

  private ImportanceBenchmarks() {}

  /** One search, and its shares by each of the methods. */
  private record Run(Case of, List<Map<String, Double>> shares) {}

  private record Case(Influence function, String sampler, int trials) {}

  /** Takes a folder to work in, and the number of seeds. */
  public static void main(String[] args) throws Exception {
    List<Run> runs = new ArrayList<>();
    List<String> searches = new ArrayList<>();
    for (Influence function : Influence.ALL) {
      for (String sampler : SAMPLERS) {
        // A grid has a size of its own.
        for (int trials : sampler.equals("grid") ? TRIALS.subList(1, 2) : TRIALS) {
          for (int seed = 0; seed < Integer.parseInt(args[1]); seed++) {
            ExperimentResult result = function.search(sampler, seed, trials);
            Case of = new Case(function, sampler, trials);
            runs.add(new Run(of, new ArrayList<>(List.of(result.importance()))));
            searches.add(line(result));
          }
        }
      }
    }
    Path file = Files.write(Path.of(args[0], "searches.txt"), searches);
    List<String> answers = Measure.python("importance.py", file).lines().toList();
    for (int i = 0; i < runs.size(); i++) {
      for (String answer : answers.get(i).split(";", -1)) {
        runs.get(i).shares.add(shares(answer));
      }
    }
    Measure.row(
        "Searches",
        METHODS.stream().map(each -> "Unused: " + each).collect(Collectors.joining(" | ")),
        METHODS.stream().map(each -> "Ranked: " + each).collect(Collectors.joining(" | ")));
    System.out.println("| --- ".repeat(1 + 2 * METHODS.size()) + "|");
    SAMPLERS.forEach(each -> row("`" + each + "`", runs, of -> of.sampler.equals(each)));
    Influence.ALL.forEach(each -> row(each.name(), runs, of -> of.function.equals(each)));
    TRIALS.forEach(each -> row(each + " trials", runs, of -> of.trials == each));
  }

  private static void row(String title, List<Run> all, Predicate<Case> wanted) {
    List<Run> runs = all.stream().filter(run -> wanted.test(run.of)).toList();
    List<String> cells = new ArrayList<>(List.of(title));
    IntStream.range(0, METHODS.size()).forEach(method -> cells.add(unused(runs, method)));
    IntStream.range(0, METHODS.size()).forEach(method -> cells.add(ranked(runs, method)));
    Measure.row(cells.toArray(String[]::new));
  }

  /** Returns the largest, over the cases, of the unused parameter's median share over the seeds. */
  private static String unused(List<Run> runs, int method) {
    Map<Case, List<Double>> byCase =
        runs.stream()
            .collect(
                Collectors.groupingBy(
                    Run::of,
                    Collectors.mapping(
                        run -> run.shares.get(method).get(Influence.UNUSED), Collectors.toList())));
    double worst = byCase.values().stream().mapToDouble(Measure::median).max().orElseThrow();
    return String.format(Locale.ROOT, "%.1f%%", 100 * worst);
  }

  private static String ranked(List<Run> runs, int method) {
    long right =
        runs.stream().filter(run -> run.of.function.isRanked(run.shares.get(method))).count();
    return Math.round(100.0 * (double) right / runs.size()) + "%";
  }

  /** Writes the trials that succeeded, each as {@code loss=1 a=2}, parted by semicolons. */
  private static String line(ExperimentResult result) {
    return result.trials().stream()
        .filter(trial -> trial.state() == TrialState.SUCCEEDED)
        .map(
            trial ->
                "loss="
                    + trial.objective()
                    + trial.parameters().entrySet().stream()
                        .map(each -> " " + each.getKey() + "=" + each.getValue())
                        .collect(Collectors.joining()))
        .collect(Collectors.joining(";"));
  }

  private static Map<String, Double> shares(String text) {
    Map<String, Double> shares = new HashMap<>();
    for (String word : text.split(" ", -1)) {
      String[] pair = word.split("=", -1);
      shares.put(pair[0], Double.valueOf(pair[1]));
    }
    return shares;
  }
}
