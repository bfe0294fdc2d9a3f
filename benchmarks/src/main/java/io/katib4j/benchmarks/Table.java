package io.katib4j.benchmarks;

import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Recorded training runs of every configuration in a space, as export_tables.py writes them. */
final class Table {
  static final String LOSS = "loss";
  static final String COST = "cost";

  /** What a training run gave, or the mean of several. */
  record Outcome(double loss, double cost) {
    boolean dominates(Outcome other) {
      return loss <= other.loss && cost <= other.cost && (loss < other.loss || cost < other.cost);
    }
  }

  private final String name;
  private final Map<String, Search> space = new LinkedHashMap<>();
  private final Map<String, List<?>> values = new LinkedHashMap<>();
  private final Map<String, List<Outcome>> rows = new HashMap<>();
  private final Outcome least;
  private final Outcome median;
  private final double wholeVolume;

  private Table(Path file) throws IOException {
    name = file.getFileName().toString().replace(".tsv", "");
    List<String> lines = Files.readAllLines(file);
    int blank = lines.indexOf("");
    lines.subList(0, blank).forEach(line -> addParameter(line.split("\t", -1)));
    lines.subList(blank + 1, lines.size()).forEach(line -> addRow(line.split("\t", -1)));
    List<Outcome> means = rows.keySet().stream().map(this::mean).toList();
    List<Double> losses = means.stream().map(Outcome::loss).toList();
    List<Double> costs = means.stream().map(Outcome::cost).toList();
    least = new Outcome(Collections.min(losses), Collections.min(costs));
    median = new Outcome(Measure.median(losses), Measure.median(costs));
    wholeVolume = volume(rows.keySet());
  }

  static List<Table> readAll(Path folder) throws IOException {
    List<Table> tables = new ArrayList<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.sorted().toList()) {
        tables.add(new Table(file));
      }
    }
    return tables;
  }

  String name() {
    return name;
  }

  TuneSpec.Builder spec() {
    TuneSpec.Builder spec = TuneSpec.builder("table").minimize(LOSS);
    space.forEach(spec::parameter);
    return spec;
  }

  /** Returns the key of a trial's parameters, in which the inactive ones are absent. */
  String key(Map<String, String> parameters) {
    StringBuilder key = new StringBuilder();
    values.forEach(
        (parameter, choices) -> {
          String text = parameters.get(parameter);
          key.append(
              text == null ? "-" : Integer.toString(choices.indexOf(value(parameter, text))));
        });
    return key.toString();
  }

  List<Outcome> runs(String key) {
    return Objects.requireNonNull(rows.get(key), () -> name + " has no configuration " + key);
  }

  /** Returns the mean loss of a configuration, as 0 at the table's best and 1 at its median. */
  double regret(String key) {
    return scaled(key).loss();
  }

  /** Returns the share of the true front's hypervolume that these configurations leave out. */
  double missedVolume(Collection<String> keys) {
    return 1 - volume(keys) / wholeVolume;
  }

  /** The area dominated, with both means scaled as regret is, up to the median of each. */
  private double volume(Collection<String> keys) {
    double area = 0;
    double ceiling = 1;
    for (Outcome each :
        keys.stream()
            .map(this::scaled)
            .sorted(Comparator.comparingDouble(Outcome::loss))
            .toList()) {
      if (each.loss() < 1 && each.cost() < ceiling) {
        area += (1 - each.loss()) * (ceiling - each.cost());
        ceiling = each.cost();
      }
    }
    return area;
  }

  private Outcome scaled(String key) {
    Outcome mean = mean(key);
    return new Outcome(
        (mean.loss() - least.loss()) / (median.loss() - least.loss()),
        (mean.cost() - least.cost()) / (median.cost() - least.cost()));
  }

  private Outcome mean(String key) {
    List<Outcome> runs = runs(key);
    return new Outcome(
        runs.stream().mapToDouble(Outcome::loss).sum() / runs.size(),
        runs.stream().mapToDouble(Outcome::cost).sum() / runs.size());
  }

  private void addParameter(String[] fields) {
    List<String> texts = List.of(fields[2].split(",", -1));
    List<?> choices =
        fields[1].equals("number") ? texts.stream().map(Double::valueOf).toList() : texts;
    values.put(fields[0], choices);
    Search search = Search.choice(choices);
    space.put(
        fields[0],
        fields.length > 3 ? search.when(fields[3], value(fields[3], fields[4])) : search);
  }

  private Object value(String parameter, String text) {
    return Objects.requireNonNull(values.get(parameter)).get(0) instanceof Double
        ? Double.valueOf(text)
        : text;
  }

  private void addRow(String[] fields) {
    String[] losses = fields[1].split(",", -1);
    String[] costs = fields[2].split(",", -1);
    rows.put(
        fields[0],
        IntStream.range(0, losses.length)
            .mapToObj(
                run -> new Outcome(Double.parseDouble(losses[run]), Double.parseDouble(costs[run])))
            .toList());
  }
}
