package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.Dimension;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A search space as the unit cube, which is all that a sampler sees. */
final class Space {
  private final List<Axis> axes;
  private final long points;

  Space(List<Dimension> dimensions) {
    this.axes = dimensions.stream().map(Axis::new).toList();
    this.points = Dimension.points(dimensions);
  }

  int dimensions() {
    return axes.size();
  }

  Axis axis(int index) {
    return axes.get(index);
  }

  /** Returns the number of points, or Long.MAX_VALUE if there is no end to them. */
  long points() {
    return points;
  }

  /** Returns a point of a finite space by its rank, with the last axis changing fastest. */
  double[] pointAt(long rank) {
    double[] point = new double[dimensions()];
    long rest = rank;
    for (int i = point.length - 1; i >= 0; i--) {
      point[i] = axis(i).unitAt(rest % axis(i).size());
      rest /= axis(i).size();
    }
    return point;
  }

  double[] randomPoint(RandomGenerator random) {
    double[] point = new double[dimensions()];
    Arrays.setAll(point, i -> random.nextDouble());
    return point;
  }

  /** Moves a point to the place of the values that it stands for, and returns it. */
  double[] snap(double[] point) {
    Arrays.setAll(point, i -> axis(i).snap(point[i]));
    return point;
  }

  /**
   * Draws a snapped point near another.
   *
   * @param widths by axis: a standard deviation, or the chance that a category is redrawn
   */
  double[] near(double[] centre, double[] widths, RandomGenerator random) {
    double[] point = new double[dimensions()];
    for (int i = 0; i < point.length; i++) {
      if (axis(i).isCategorical()) {
        point[i] = random.nextDouble() < widths[i] ? random.nextDouble() : centre[i];
      } else {
        point[i] = random.nextGaussian(centre[i], widths[i]);
        // One second try, so that the walls can be reached and do not draw a crowd.
        if (point[i] < 0 || point[i] > 1) {
          point[i] = random.nextGaussian(centre[i], widths[i]);
        }
      }
    }
    return snap(point);
  }

  Map<String, String> decode(double[] point) {
    Map<String, String> values = new LinkedHashMap<>();
    for (int i = 0; i < point.length; i++) {
      values.put(axis(i).name(), axis(i).decode(point[i]));
    }
    return values;
  }

  /** Returns the place nearest to any values, or null if one is missing or cannot be placed. */
  double @Nullable [] encode(Map<String, String> values) {
    double[] point = new double[dimensions()];
    for (int i = 0; i < point.length; i++) {
      String value = values.get(axis(i).name());
      point[i] = value == null ? Double.NaN : axis(i).encode(value);
      if (Double.isNaN(point[i])) {
        return null;
      }
    }
    return point;
  }
}
