package io.katib4j.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A tuning problem over the unit cube, whose trials cost nothing. */
interface Task {
  /** Returns the tasks that export_tasks.py wrote, and the made-up ones. */
  static List<Task> all(Path folder) throws IOException {
    List<Task> tasks = new ArrayList<>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
        tasks.add(new RecordedTask(file));
      }
    }
    IntStream.range(0, 8).mapToObj(QuadraticTask::new).forEach(tasks::add);
    return tasks;
  }

  /** Returns those, and the families whose best lies at bounds. */
  static List<Task> withBounds(Path folder, Path kept) throws IOException {
    List<Task> tasks = all(folder);
    IntStream.range(8, 20).mapToObj(QuadraticTask::narrowed).forEach(tasks::add);
    tasks.addAll(ServedTask.of("lcbench", kept));
    return tasks;
  }

  String family();

  String name();

  /** Returns for each axis 0 if it is a range, n for n numbers, and -n for n words. */
  int[] axes();

  /** Returns the place of the least regret. */
  double[] optimum();

  /** Returns whether its bounds are what it tests, so that a {@link Window} must not crop them. */
  default boolean keepsItsBounds() {
    return false;
  }

  /** Returns the steps of a full training, on average. */
  default int length() {
    return 1;
  }

  /** Returns the steps of the longest. */
  default int longest() {
    return length();
  }

  /** Returns the least loss of a run there, on average. */
  double mean(double[] place);

  Training train(double[] place, RandomGenerator random);

  /** Returns the step that a run there gives its nth report. */
  default long step(double[] place, int report) {
    return report;
  }

  /** Returns whether its runs call {@code reportProgress}. */
  default boolean tellsProgress() {
    return false;
  }

  /**
   * One run, step by step.
   *
   * @param seen the loss that it reports
   * @param regret what its model is really worth: 0 for the task's best, and 1 for its median
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Training(double[] seen, double[] regret, double seconds) {
    Training(double[] seen, double[] regret) {
      this(seen, regret, 1);
    }

    /** Returns a run that reports its best step alone. */
    Training bestOnly() {
      int best = 0;
      for (int step = 1; step < seen.length; step++) {
        best = Double.compare(seen[step], seen[best]) < 0 ? step : best;
      }
      return new Training(new double[] {seen[best]}, new double[] {regret[best]}, seconds);
    }
  }
}
