package io.katib4j.internal.report;

import io.katib4j.internal.log.Points;
import io.katib4j.proto.Observation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The points of one request, grouped by metric, and how sending them has gone so far. */
final class Batch {
  /** The size at which the DB manager stores the most points a second. */
  static final int MAX_POINTS = 1_000;

  /** Its place in the order of drawing. The pieces of a split batch keep it. */
  final long id;

  private final Series[] series;
  private final long[] points;
  private int size;

  /** Whether an attempt ended without an answer that rules out the points being stored. */
  boolean maybeStored;

  Batch(long id, int capacity) {
    this.id = id;
    this.series = new Series[capacity];
    this.points = new long[2 * capacity];
  }

  /** Takes up to {@code most} of a metric's queued points, until it is full. */
  void draw(Series owner, long most) {
    int count = owner.drawInto(points, size, most);
    Arrays.fill(series, size, size + count, owner);
    size += count;
  }

  int size() {
    return size;
  }

  boolean isFull() {
    return size == series.length;
  }

  List<Series> metrics() {
    return Arrays.asList(series).subList(0, size);
  }

  boolean hasOneMetric() {
    return series[0] == series[size - 1];
  }

  /** Splits two or more points in two: between metrics if there are several. */
  List<Batch> split() {
    int cut = size / 2;
    if (!hasOneMetric()) {
      int direction = series[cut] == series[size - 1] ? -1 : 1;
      while (series[cut - 1] == series[cut]) {
        cut += direction;
      }
    }
    return List.of(slice(0, cut), slice(cut, size));
  }

  List<Observation> observations() {
    Timestamps timestamps = new Timestamps();
    List<Observation> rows = new ArrayList<>(size);
    for (int i = 0; i < size; i++) {
      long stamp = points[2 * i];
      rows.add(
          new Observation(
              timestamps.format(Points.micros(stamp)),
              series[i].name,
              Points.text(Points.kind(stamp), points[2 * i + 1])));
    }
    return rows;
  }

  private Batch slice(int from, int to) {
    Batch piece = new Batch(id, to - from);
    piece.size = to - from;
    System.arraycopy(series, from, piece.series, 0, piece.size);
    System.arraycopy(points, 2 * from, piece.points, 0, 2 * piece.size);
    piece.maybeStored = maybeStored;
    return piece;
  }
}
