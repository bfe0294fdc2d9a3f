package io.katib4j.benchmarks;

import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * A task as one seed shows it to every tuner. Each axis may be mirrored, and loses up to half of
 * its range, so that the optimum may lie anywhere and the middle earns nothing. An axis of words,
 * or of fewer than five numbers, stays whole.
 */
final class Window {
  final Task task;
  final int round;
  final int seed;

  /** As {@link Task#axes}. */
  final int[] axes;

  private final double[] from;
  private final double[] width;
  private final boolean[] mirrored;

  Window(Task task, int round) {
    this(task, round, !task.keepsItsBounds());
  }

  private Window(Task task, int round, boolean cropped) {
    this.task = task;
    this.round = round;
    // Tasks share spaces, so with one seed they would share their first trials too.
    this.seed = 1000 * Math.floorMod(task.name().hashCode(), 100_000) + round;
    this.axes = task.axes().clone();
    this.from = new double[axes.length];
    this.width = new double[axes.length];
    this.mirrored = new boolean[axes.length];
    SplittableRandom random = new SplittableRandom(cropped ? seed : round);
    for (int i = 0; i < axes.length; i++) {
      mirrored[i] = random.nextBoolean();
      width[i] = 1;
      if (cropped && (axes[i] == 0 || axes[i] >= 5)) {
        crop(i, task.optimum()[i], random.nextDouble());
      }
    }
  }

  /** Returns one that is not cropped, and so shows all tasks of a family alike in a round. */
  static Window whole(Task task, int round) {
    return new Window(task, round, false);
  }

  double width(int axis) {
    return width[axis];
  }

  /** Returns a tuner's values that are nearest to a place of the task. */
  double[] values(double[] place) {
    return IntStream.range(0, axes.length)
        .mapToDouble(
            i -> {
              double unit = Math.max(0, Math.min(1, (place[i] - from[i]) / width[i]));
              unit = mirrored[i] ? 1 - unit : unit;
              int size = Math.abs(axes[i]);
              return size == 0 ? unit : Math.min(size - 1, Math.floor(unit * size));
            })
        .toArray();
  }

  /** Keeps the widest part of an axis in which the optimum comes nearest to a place. */
  private void crop(int i, double optimum, double place) {
    width[i] = Math.max(0.5, Math.min(optimum / place, (1 - optimum) / (1 - place)));
    from[i] = Math.max(0, Math.min(1 - width[i], optimum - place * width[i]));
    int size = axes[i];
    if (size > 0) {
      int cell = (int) (optimum * size);
      int first = (int) Math.min(cell, Math.round(from[i] * size));
      int end = (int) Math.max(cell + 1, Math.round((from[i] + width[i]) * size));
      axes[i] = end - first;
      from[i] = (double) first / size;
      width[i] = (double) axes[i] / size;
    }
  }

  /** Returns the task's place for a tuner's values: indices, and from 0 to 1 on a range. */
  double[] place(double[] values) {
    return IntStream.range(0, axes.length)
        .mapToDouble(
            i -> {
              double unit = axes[i] == 0 ? values[i] : (values[i] + 0.5) / Math.abs(axes[i]);
              return from[i] + width[i] * (mirrored[i] ? 1 - unit : unit);
            })
        .toArray();
  }
}
