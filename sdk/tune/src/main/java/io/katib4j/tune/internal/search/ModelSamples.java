package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * Results as samples that a Gaussian process can model. The quantities are the objectives, then the
 * constraints, then whether a trial failed. The last two kinds are at most 0 where all is well.
 */
final class ModelSamples {
  /** The variance of a value that may not be what a full trial would give today. */
  private static final double PARTIAL_DOUBT = 0.1;

  /** The excess over the best loss that counts half as bad as any can, in the median's excesses. */
  private static final double KNEE = 2;

  private static final double RANK_SHARE = 0.3;

  final List<Observation> observations;
  final int objectives;
  final Space space;
  private final List<Observation> succeeded;

  /** Takes results, of which one at least has not failed. */
  ModelSamples(Space space, List<Observation> observations) {
    this.space = space;
    this.observations = observations;
    this.succeeded = observations.stream().filter(each -> !each.result.failed()).toList();
    this.objectives = succeeded.get(0).result.losses().length;
  }

  /** Returns the samples of each quantity. There are none of one that has nothing to teach. */
  List<List<Sample>> quantities() {
    List<List<Sample>> all = new ArrayList<>();
    for (int i = 0; i < objectives; i++) {
      all.add(losses(i));
    }
    for (int i = 0; i < succeeded.get(0).result.violations().length; i++) {
      all.add(violations(i));
    }
    all.add(
        succeeded.size() == observations.size()
            ? List.of()
            : observations.stream()
                .map(each -> sample(each, each.result.failed() ? 1 : -1))
                .toList());
    return all;
  }

  private List<Sample> losses(int objective) {
    ToDoubleFunction<Observation> loss = each -> shrunk(each.result.losses()[objective]);
    double[] peers = sorted(loss);
    double[] values = new double[succeeded.size()];
    for (int a = 0; a < values.length; a++) {
      Observation each = succeeded.get(a);

      values[a] = squash(loss.applyAsDouble(each), peers);
      if (each.result.partial()) {
        // A slow start is not always a bad end, so its neighbours are not given up.
        values[a] = Math.min(values[a], (values[a] + squash(median(peers), peers)) / 2);
      }
    }
    double mean = Arrays.stream(values).sum() / values.length;
    double deviation = deviation(values, mean);
    return IntStream.range(0, values.length)
        .mapToObj(a -> sample(succeeded.get(a), (values[a] - mean) / deviation))
        .toList();
  }

  /**
   * Bounds a loss, so that a diverged run is merely bad. Near the best of its sorted peers the map
   * is linear, and a share of the rank keeps apart good losses that a heavy tail would crowd.
   */
  private static double squash(double loss, double[] peers) {
    int typical = peers.length / 2;
    while (typical < peers.length - 1 && peers[typical] == peers[0]) {
      typical++;
    }
    double excess = loss - peers[0];
    double rank = 0;
    for (double peer : peers) {
      rank += peer < loss ? 1 : peer == loss ? 0.5 : 0;
    }
    return RANK_SHARE * rank / peers.length
        + (excess <= 0 ? 0 : excess / (excess + KNEE * (peers[typical] - peers[0])));
  }

  private List<Sample> violations(int constraint) {
    ToDoubleFunction<Observation> violation = each -> shrunk(each.result.violations()[constraint]);
    if (succeeded.stream().allMatch(each -> violation.applyAsDouble(each) <= 0)) {
      return List.of();
    }
    double typical = median(sorted(each -> Math.abs(violation.applyAsDouble(each))));
    double[] values =
        succeeded.stream()
            .mapToDouble(violation)
            .map(value -> value == 0 ? 0 : value / (Math.abs(value) + 2 * typical))
            .toArray();

    double deviation = deviation(values, Arrays.stream(values).sum() / values.length);
    // A value on the bound holds, and may be the best that a count of faults can show.
    return IntStream.range(0, values.length)
        .mapToObj(a -> sample(succeeded.get(a), values[a] == 0 ? -0.5 : values[a] / deviation))
        .toList();
  }

  private Sample sample(Observation from, double value) {
    Result result = from.result;
    return new Sample(
        space.place(from.point), value, result.partial() ? PARTIAL_DOUBT * (1 - from.progress) : 0);
  }

  private double[] sorted(ToDoubleFunction<Observation> value) {
    return succeeded.stream().mapToDouble(value).sorted().toArray();
  }

  /** Makes room for sums of any values. */
  private static double shrunk(double value) {
    return Math.max(-1e300, Math.min(1e300, value));
  }

  private static double median(double[] sorted) {
    return sorted[sorted.length / 2];
  }

  private static double deviation(double[] values, double mean) {
    double squares = Arrays.stream(values).map(value -> (value - mean) * (value - mean)).sum();
    return Math.max(1e-3, Math.sqrt(squares / values.length));
  }
}
