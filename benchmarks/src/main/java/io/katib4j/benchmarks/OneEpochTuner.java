package io.katib4j.benchmarks;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The baseline of Egele and others (arXiv 2404.04111): random points train for one step, and the
 * best three then train to their ends, with the steps that were kept for them.
 */
final class OneEpochTuner implements Tuner {
  private static final int FINISHED = 3;

  private final Tuner random;
  private final Map<Integer, double[]> points = new HashMap<>();
  private final Map<Integer, Double> losses = new HashMap<>();
  private final Deque<double[]> finalists = new ArrayDeque<>();
  private int screened;

  OneEpochTuner(Window window, Race race) {
    this.random = new OwnTuner(window, "random", null);
    this.screened = (race.trainings() - FINISHED) * window.task.length();
  }

  @Override
  public double @Nullable [] ask(int trial) {
    if (trial <= screened) {
      double[] point = random.ask(trial);
      if (point != null) {
        points.put(trial, point);
        return point;
      }
      screened = trial - 1;
    }
    if (losses.size() == screened) {
      // Should steps be left over, the next best get them.
      losses.entrySet().stream()
          .sorted(Map.Entry.comparingByValue())
          .forEach(each -> finalists.add(requireNonNull(points.get(each.getKey()))));
      losses.clear();
    }
    return finalists.poll();
  }

  @Override
  public boolean report(int trial, int step, double loss) {
    return trial <= screened;
  }

  @Override
  public void tell(int trial, double loss, boolean stopped) {
    if (trial <= screened) {
      losses.put(trial, loss);
    }
  }
}
