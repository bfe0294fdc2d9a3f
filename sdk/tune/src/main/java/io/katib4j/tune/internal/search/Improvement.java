package io.katib4j.tune.internal.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The expected growth of the volume that a front dominates. With one objective, that is the
 * expected improvement on the best value. The undominated region is kept as disjoint boxes.
 */
final class Improvement {
  /** Three or more objectives can need more. The smallest are then left out. */
  private static final int MAX_BOXES = 64;

  private List<Box> boxes = new ArrayList<>();

  /** Starts with no front. Nothing counts beyond {@code reference}. */
  Improvement(double[] reference) {
    double[] low = new double[reference.length];
    Arrays.fill(low, Double.NEGATIVE_INFINITY);
    boxes.add(new Box(low, reference));
  }

  /** Takes away what a vector of losses dominates. */
  void reach(double[] losses) {
    List<Box> rest = new ArrayList<>();
    for (Box box : boxes) {
      if (IntStream.range(0, losses.length).anyMatch(i -> losses[i] >= box.high[i])) {
        rest.add(box);
        continue;
      }
      double[] low = box.low.clone();
      for (int i = 0; i < losses.length; i++) {
        if (losses[i] > low[i]) {
          double[] high = box.high.clone();
          high[i] = losses[i];
          rest.add(new Box(low.clone(), high));
          low[i] = losses[i];
        }
      }
    }
    rest.sort(Comparator.comparingDouble(box -> -box.volume()));
    boxes = rest.subList(0, Math.min(MAX_BOXES, rest.size()));
  }

  double expected(List<Normal> losses) {
    double sum = 0;
    for (Box box : boxes) {
      double product = 1;
      for (int i = 0; i < box.low.length; i++) {
        product *= losses.get(i).shortfall(box.high[i]) - losses.get(i).shortfall(box.low[i]);
      }
      sum += product;
    }
    return sum;
  }

  private static final class Box {
    final double[] low;
    final double[] high;

    Box(double[] low, double[] high) {
      this.low = low;
      this.high = high;
    }

    /** An open side counts as 1 long, which is the losses' standard deviation. */
    double volume() {
      double volume = 1;
      for (int i = 0; i < low.length; i++) {
        volume *= Double.isInfinite(low[i]) ? 1 : high[i] - low[i];
      }
      return volume;
    }
  }
}
