package io.katib4j.tune.internal.analysis;

import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The values of one parameter that were tried, each with a place from 0 to 1. They come from the
 * trials and not the spec, so nothing is claimed of values that no trial had.
 */
final class Factor {
  final Dimension dimension;

  /** Whether the values are numbers, in rising order. */
  final boolean ordered;

  final List<String> values;
  private final double[] places;

  private final Map<@Nullable String, Integer> levels = new HashMap<>();

  Factor(Dimension dimension, List<TrialRecord> trials) {
    this.dimension = dimension;
    List<String> seen =
        trials.stream().map(this::valueIn).filter(Objects::nonNull).distinct().sorted().toList();
    this.ordered =
        dimension.kind() != Dimension.Kind.CATEGORICAL
            && seen.stream().allMatch(value -> Double.isFinite(MetricSummary.parse(value)));
    this.values =
        ordered
            ? seen.stream().sorted(Comparator.comparingDouble(Double::parseDouble)).toList()
            : seen;
    values.forEach(value -> levels.put(value, levels.size()));
    double[] scaled = new double[values.size()];
    Arrays.setAll(scaled, i -> ordered && !dimension.isChoice() ? scaled(i) : i);
    this.places =
        Arrays.stream(scaled)
            .map(each -> (each - scaled[0]) / (scaled[scaled.length - 1] - scaled[0]))
            .map(place -> Double.isNaN(place) ? 0.5 : place)
            .toArray();
  }

  String name() {
    return dimension.name();
  }

  @Nullable String valueIn(TrialRecord trial) {
    return trial.parameters().get(dimension.name());
  }

  /** Returns the position of a trial's value, or -1 if it has none. */
  int levelIn(TrialRecord trial) {
    return levels.getOrDefault(valueIn(trial), -1);
  }

  /** Returns a level's place. An inactive number rests in the middle. */
  double place(int level) {
    return level >= 0 ? places[level] : ordered ? 0.5 : -1;
  }

  /**
   * Turns a uniform draw into a level, so that each part of the range is as likely as any other,
   * however the search crowded its trials. Returns -1 if there is none.
   */
  int draw(double uniform) {
    int last = places.length - 1;
    if (last < 1) {
      return last;
    }
    double wanted = (uniform * (last + 1) - 0.5) / last;
    int found = Arrays.binarySearch(places, wanted);
    int above = Math.max(1, Math.min(last, found < 0 ? -found - 1 : found));
    return wanted - places[above - 1] < places[above] - wanted ? above - 1 : above;
  }

  private double scaled(int level) {
    double number = Double.parseDouble(values.get(level));
    // Halved, so that the range of any two doubles is finite.
    return dimension.log() && Double.parseDouble(values.get(0)) > 0
        ? StrictMath.log(number)
        : number / 2;
  }
}
