package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.Combinations;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A search space as the unit cube, which is all that a sampler sees. */
final class Space {
  private final List<Axis> axes;
  private final long points;

  private final Combinations combinations;

  /** For each axis, the cells that each axis above it must be in. */
  private final List<Map<Integer, Set<Long>>> parents = new ArrayList<>();

  private final boolean conditional;
  private Predicate<double[]> lawful = point -> true;

  /** With {@code ordered}, lists of numbers are sorted, and searched like ranges. */
  Space(List<Dimension> given, boolean ordered) {
    List<Dimension> dimensions = given.stream().map(each -> ordered ? sorted(each) : each).toList();
    this.axes = dimensions.stream().map(each -> new Axis(each, ordered)).toList();
    this.combinations = new Combinations(dimensions);
    this.points = combinations.count();
    List<String> names = dimensions.stream().map(Dimension::name).toList();
    ConditionCheck conditions = new ConditionCheck(dimensions);
    for (Dimension each : dimensions) {
      Map<Integer, Set<Long>> cells = new TreeMap<>();
      conditions
          .needs(Set.of(each.name()))
          .forEach(
              (name, values) ->
                  cells.put(
                      names.indexOf(name),
                      values.stream()
                          .map(dimensions.get(names.indexOf(name))::positionOf)
                          .collect(Collectors.toSet())));
      parents.add(cells);
    }
    this.conditional = parents.stream().anyMatch(each -> !each.isEmpty());
  }

  void restrictTo(Predicate<Map<String, String>> rules) {
    lawful = point -> rules.test(decode(point));
  }

  /** Returns whether a point meets the rules. A sampler need not ask, as others are replaced. */
  boolean isLawful(double[] point) {
    return lawful.test(point);
  }

  boolean isActive(double[] point, int axis) {
    if (conditional) {
      for (Map.Entry<Integer, Set<Long>> parent : parents.get(axis).entrySet()) {
        int index = parent.getKey();
        if (!parent.getValue().contains(axis(index).index(point[index]))) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns a point with NaN where it is inactive. */
  double[] place(double[] point) {
    double[] place = new double[point.length];
    Arrays.setAll(place, i -> isActive(point, i) ? point[i] : Double.NaN);
    return place;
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
    long[] positions = combinations.at(rank);
    double[] point = new double[dimensions()];
    Arrays.setAll(point, i -> positions[i] < 0 ? resting(i) : axis(i).unitAt(positions[i]));
    return point;
  }

  double[] randomPoint(RandomGenerator random) {
    double[] point = new double[dimensions()];
    Arrays.setAll(point, i -> random.nextDouble());
    return point;
  }

  /**
   * Moves a point to the place of the values that it stands for, and returns it. Inactive axes get
   * one fixed place.
   */
  double[] snap(double[] point) {
    Arrays.setAll(point, i -> axis(i).snap(point[i]));
    return rest(point);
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
      if (isActive(point, i)) {
        values.put(axis(i).name(), axis(i).decode(point[i]));
      }
    }
    return values;
  }

  /** Returns the place nearest to any values, or null if one is missing or cannot be placed. */
  double @Nullable [] encode(Map<String, String> values) {
    double[] point = rest(places(values));
    return Arrays.stream(point).anyMatch(Double::isNaN) ? null : point;
  }

  /** Returns a place for the values of another space. What this one cannot place is put at rest. */
  double[] approximate(Map<String, String> values) {
    double[] point = places(values);
    Arrays.setAll(point, i -> Double.isNaN(point[i]) ? resting(i) : point[i]);
    return snap(point);
  }

  /** Returns whether such values lie in this space or close to it. */
  boolean isNear(Map<String, String> values) {
    return axes.stream()
        .allMatch(axis -> !values.containsKey(axis.name()) || axis.isNear(values.get(axis.name())));
  }

  /** Returns the places of some values, with NaN on the other axes. */
  double[] places(Map<String, String> values) {
    return axes.stream()
        .mapToDouble(
            axis ->
                values.containsKey(axis.name()) ? axis.encode(values.get(axis.name())) : Double.NaN)
        .toArray();
  }

  private double[] rest(double[] point) {
    for (int i = 0; conditional && i < point.length; i++) {
      if (!isActive(point, i)) {
        point[i] = resting(i);
      }
    }
    return point;
  }

  private double resting(int axis) {
    return axis(axis).snap(0.5);
  }

  private static Dimension sorted(Dimension dimension) {
    return dimension.kind() != Dimension.Kind.DISCRETE
        ? dimension
        : Dimension.choice(
                dimension.name(),
                dimension.choices().stream()
                    .sorted(Comparator.comparingDouble(Double::parseDouble))
                    .toList(),
                true)
            .when(dimension.when());
  }
}
