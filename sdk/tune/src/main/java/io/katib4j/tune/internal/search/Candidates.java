package io.katib4j.tune.internal.search;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Scored points, of which a sampler proposes the best that has not been tried. */
final class Candidates {
  private final List<Map.Entry<double[], Double>> scored = new ArrayList<>();

  void add(double[] point, double score) {
    scored.add(Map.entry(point, score));
  }

  /** Returns the points, highest score first. */
  List<double[]> ranked() {
    scored.sort(Map.Entry.comparingByValue(Comparator.reverseOrder()));
    return scored.stream().map(Map.Entry::getKey).toList();
  }

  /** Returns the best new point, or the best if none is new. */
  double[] bestNew(Predicate<double[]> isNew) {
    List<double[]> ranked = ranked();
    return ranked.stream().filter(isNew).findFirst().orElse(ranked.get(0));
  }
}
