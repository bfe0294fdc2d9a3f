package io.katib4j.tune.internal.analysis;

import static java.math.RoundingMode.HALF_EVEN;

import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Finds the ranges that cut a search short. A parameter that does not matter often ends on a bound
 * too, so the {@link Landscape} must agree that the objective improves towards it.
 */
final class Bounds {
  /** The part of a range, at each end, that counts as near the bound. */
  private static final double NEAR = 0.05;

  private static final double LEAST_SHARE = 0.02;
  private static final int PROBES = 50;

  private Bounds() {}

  static List<String> of(Snapshot snapshot, Importance importance) {
    Study study = snapshot.study();
    TrialRecord best = snapshot.best();
    // With several objectives, the best in the first is an extreme by design.
    if (best == null
        || study.isOutside(best.parameters())
        || !importance.hasEnoughTrials()
        || !importance.hasSeen(best)
        || !study.goal().further().isEmpty()) {
      return List.of();
    }
    // Hyperband gives its best trials the most of its resource by design, too.
    String resource = study.algorithm().settings().get("resource_name");
    List<Edge> edges =
        study.dimensions().stream()
            .filter(each -> !each.name().equals(resource))
            .flatMap(
                each -> Edge.at(each, best.parameters().getOrDefault(each.name(), "")).stream())
            .filter(Edge::canMove)
            .toList();
    if (edges.isEmpty()) {
      return List.of();
    }
    Landscape landscape = importance.landscape();
    List<String> found = new ArrayList<>();
    for (Edge edge : edges) {
      int axis = study.dimensions().indexOf(edge.dimension);
      if (landscape.shares[axis] >= LEAST_SHARE
          && Edge.at(edge.dimension, bestAlong(landscape, axis, best))
              .filter(modelled -> modelled.upper == edge.upper)
              .isPresent()) {
        found.add(edge.sentence());
      }
    }
    return found;
  }

  /** Returns the value that the model likes best, with all else as in this trial. */
  private static String bestAlong(Landscape landscape, int axis, TrialRecord trial) {
    Factor factor = landscape.factors.get(axis);
    int[] levels = landscape.levels(trial);
    int best = levels[axis];
    double least = landscape.loss(levels);
    for (int probe = 0; probe <= PROBES; probe++) {
      levels[axis] = factor.draw((double) probe / PROBES);
      double loss = landscape.loss(levels);
      if (loss < least) {
        least = loss;
        best = levels[axis];
      }
    }
    return factor.values.get(best);
  }

  /** A value on or near an end of its range. */
  private record Edge(Dimension dimension, double value, double bound, boolean upper) {
    static Optional<Edge> at(Dimension dimension, String text) {
      double value = MetricSummary.parse(text);
      // Of two values, each is on a bound.
      if (dimension.kind() == Dimension.Kind.CATEGORICAL || dimension.size() < 3) {
        return Optional.empty();
      }
      double[] ends = ends(dimension);
      double place =
          dimension.log()
              ? StrictMath.log(value / ends[0]) / StrictMath.log(ends[1] / ends[0])
              : (value - ends[0]) / (ends[1] - ends[0]);
      double near = dimension.isChoice() ? 0 : NEAR;
      return IntStream.range(0, 2)
          .filter(end -> Math.abs(place - end) <= near && Double.isFinite(ends[end]))
          .mapToObj(end -> new Edge(dimension, value, ends[end], end == 1))
          .findFirst();
    }

    private static double[] ends(Dimension dimension) {
      if (dimension.isChoice()) {
        double[] all = numbers(dimension);
        return new double[] {all[0], all[all.length - 1]};
      }
      long size = dimension.size();
      return new double[] {
        dimension.min(),
        size == Long.MAX_VALUE ? dimension.max() : MetricSummary.parse(dimension.valueAt(size - 1))
      };
    }

    private static double[] numbers(Dimension list) {
      return list.choices().stream().mapToDouble(MetricSummary::parse).sorted().toArray();
    }

    /** Returns false for a bound that looks natural: 0, a count from 1, or a share up to 1. */
    boolean canMove() {
      boolean whole =
          dimension.isChoice()
              ? Arrays.stream(numbers(dimension)).allMatch(each -> each == Math.rint(each))
              : dimension.kind() == Dimension.Kind.INT;
      boolean share = !whole && !dimension.log() && ends(dimension)[0] >= 0;
      return bound != 0 && !(bound == 1 && (upper ? share : whole));
    }

    String sentence() {
      String name = Words.name(dimension.name());
      String side = upper ? "upper" : "lower";
      String limit = Words.number(bound, HALF_EVEN);
      String shown = Words.number(value, HALF_EVEN);
      return "The best trial has "
          + name
          + "="
          + shown
          + (shown.equals(limit)
              ? ", on its " + side + " bound"
              : ", near its " + side + " bound of " + limit)
          + ", and results improve towards it. If "
          + name
          + (upper ? " can be larger, " : " can be smaller, ")
          + (dimension.isChoice() ? "add values " : "widen its range ")
          + (upper ? "above " : "below ")
          + limit
          + ".";
    }
  }
}
