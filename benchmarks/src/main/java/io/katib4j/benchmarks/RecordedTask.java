package io.katib4j.benchmarks;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/**
 * Real training runs, as export_tasks.py writes them. A trial gets one of the nearest
 * configuration's runs, and is worth their mean.
 */
final class RecordedTask implements Task {
  private final Path file;
  private final int[] axes;

  /** The best first. */
  private final List<Row> rows;

  private final Map<String, Row> byCell = new HashMap<>();
  private final IntSummaryStatistics lengths;

  RecordedTask(Path file) throws IOException {
    this.file = file;
    List<String> lines = Files.readAllLines(file);
    this.axes = Arrays.stream(numbers(lines.get(0))).mapToInt(size -> (int) size).toArray();
    this.rows =
        lines.stream()
            .skip(1)
            .map(line -> new Row(line, axes.length))
            .sorted(Comparator.comparingDouble(row -> row.mean))
            .toList();
    this.lengths = rows.stream().mapToInt(row -> row.runs.get(0).length).summaryStatistics();
    if (Arrays.stream(axes).allMatch(size -> size != 0)) {
      rows.forEach(row -> byCell.put(cell(row.place), row));
    }
  }

  @Override
  public String family() {
    return requireNonNull(file.getParent()).getFileName().toString();
  }

  @Override
  public String name() {
    return file.getFileName().toString().replace(".tsv", "");
  }

  @Override
  public int[] axes() {
    return axes;
  }

  @Override
  public double[] optimum() {
    return rows.get(0).place;
  }

  @Override
  public int length() {
    return (int) Math.round(lengths.getAverage());
  }

  @Override
  public int longest() {
    return lengths.getMax();
  }

  @Override
  public Training train(double[] place, RandomGenerator random) {
    Row row = rowAt(place);
    double[] seen = row.runs.get(random.nextInt(row.runs.size()));
    double luck = least(seen) - row.mean;
    double best = rows.get(0).mean;
    double median = rows.get(rows.size() / 2).mean;
    return new Training(
        seen,
        Arrays.stream(seen).map(loss -> (loss - luck - best) / (median - best)).toArray(),
        row.seconds);
  }

  @Override
  public double mean(double[] place) {
    return rowAt(place).mean;
  }

  private Row rowAt(double[] place) {
    Row exact = byCell.get(cell(place));
    return exact != null ? exact : nearest(place);
  }

  private Row nearest(double[] place) {
    Row nearest = rows.get(0);
    double least = Double.POSITIVE_INFINITY;
    // From the worst, so that a tie does not favour the better.
    for (int r = rows.size() - 1; r >= 0; r--) {
      double[] other = rows.get(r).place;
      double distance = 0;
      for (int i = 0; i < place.length; i++) {
        distance += (place[i] - other[i]) * (place[i] - other[i]);
      }
      if (distance < least - 1e-6) {
        least = distance;
        nearest = rows.get(r);
      }
    }
    return nearest;
  }

  private String cell(double[] place) {
    char[] cell = new char[axes.length];
    for (int i = 0; i < cell.length; i++) {
      cell[i] = (char) (place[i] * Math.abs(axes[i]));
    }
    return new String(cell);
  }

  private static double[] numbers(String text) {
    return Arrays.stream(text.split(",", -1)).mapToDouble(Double::parseDouble).toArray();
  }

  private static double least(double[] curve) {
    return Arrays.stream(curve).filter(Double::isFinite).min().orElse(Double.NaN);
  }

  private static final class Row {
    final double[] place;
    final List<double[]> runs;
    final double mean;
    final double seconds;

    Row(String line, int axes) {
      List<double[]> fields =
          Arrays.stream(line.split("\t", -1)).map(RecordedTask::numbers).toList();
      place = Arrays.copyOf(fields.get(0), axes);
      seconds = fields.get(0).length > axes ? fields.get(0)[axes] : 1;
      runs = fields.subList(1, fields.size());
      mean = runs.stream().mapToDouble(RecordedTask::least).average().orElseThrow();
    }
  }
}
