package io.katib4j.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/** A problem of problems.py: LCBench's networks by their surrogate, or live XGBoost. */
final class ServedTask implements Task {
  private final Python python;
  private final String family;
  private final String name;

  /** The best and the median loss, and the place of the best. */
  private final double[] described;

  private ServedTask(Python python, String family, String name, Path kept) {
    this.python = python;
    this.family = family;
    this.name = name;
    this.described =
        Python.kept(
            kept.resolve(name), () -> Python.numbers(python.call("describe", family, name)));
  }

  static List<Task> of(String family, Path kept) throws IOException {
    Python python = new Python("problems.py", System.getenv("KATIB4J_CURVES"));
    Files.createDirectories(kept);
    return Arrays.stream(python.call("list", family).split(" ", -1))
        .<Task>map(name -> new ServedTask(python, family, name, kept))
        .toList();
  }

  @Override
  public String family() {
    return family;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public int[] axes() {
    return new int[described.length - 2];
  }

  @Override
  public double[] optimum() {
    return Arrays.copyOfRange(described, 2, described.length);
  }

  @Override
  public boolean keepsItsBounds() {
    return true;
  }

  @Override
  public double mean(double[] place) {
    return run(place)[0];
  }

  @Override
  public Training train(double[] place, RandomGenerator random) {
    double[] run = run(place);
    double regret = Math.max(0, (run[0] - described[0]) / (described[1] - described[0]));
    return new Training(new double[] {run[0]}, new double[] {regret}, run[1]);
  }

  private double[] run(double[] place) {
    return Python.numbers(python.call("run", family, name, Python.words(place)));
  }
}
