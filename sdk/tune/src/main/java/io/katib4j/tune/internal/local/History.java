package io.katib4j.tune.internal.local;

import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.engine.MetricSummary;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A trial's points, which may be more than the heap holds. */
@FunctionalInterface
public interface History {

  /** Passes on every point. Those of one metric come in order. */
  void each(Consumer<Point> points) throws IOException;

  static History of(Bytes log) {
    return points -> PointLog.read(log, points);
  }

  /** Returns rows of Katib's kind, which have no step, so that each metric counts its own. */
  static History ofRows(List<Observation> rows) {
    List<Point> points = new ArrayList<>();
    for (Observation row : rows) {
      Point point = point(row);
      if (point != null) {
        points.add(point);
      }
    }
    return counted(points::forEach);
  }

  /** Returns a row's point, with no step yet, or null if its value is no number. */
  static @Nullable Point point(Observation row) {
    double value = MetricSummary.parse(row.value());
    // Katib dates a line with no time in the year 1, which is too far off for ChronoUnit.MICROS.
    Instant time = Instant.parse(row.time());
    long micros = time.getEpochSecond() * 1_000_000 + time.getNano() / 1_000;
    return Double.isNaN(value) ? null : Point.of(row.name(), 0, micros, value);
  }

  /** Returns points that came as rows, once each, in time order, and with steps from 1. */
  static History counted(History rows) {
    return points -> {
      List<Point> all = new ArrayList<>();
      rows.each(all::add);
      all.sort(Comparator.comparingLong(point -> point.micros));
      Map<String, Point> last = new HashMap<>();
      for (Point row : all) {
        Point before = last.get(row.name);
        if (before == null || before.micros != row.micros || before.bits != row.bits) {
          Point point =
              new Point(
                  row.name,
                  before == null ? 1 : before.step + 1,
                  true,
                  row.micros,
                  row.kind,
                  row.bits);
          last.put(row.name, point);
          points.accept(point);
        }
      }
    };
  }

  /**
   * Returns the better of a trial's own spool and its host's copy: one that is complete, or the
   * longer.
   */
  static Bytes better(Bytes spool, Bytes copy) throws IOException {
    if (spool.size() == 0 || copy.size() == 0) {
      return spool.size() == 0 ? copy : spool;
    }
    boolean spoolIsComplete = of(spool).isComplete();
    return (spoolIsComplete == of(copy).isComplete() ? spool.size() > copy.size() : spoolIsComplete)
        ? spool
        : copy;
  }

  /** Returns whether it goes up to the marks that a trial adds once it has returned. */
  default boolean isComplete() throws IOException {
    boolean[] marked = {false};
    each(point -> marked[0] |= point.name.equals(TrialMarks.STEP));
    return marked[0];
  }

  default History and(History other) {
    return points -> {
      each(points);
      other.each(points);
    };
  }

  /** Sums up each metric that has a finite value. */
  default Map<String, MetricSummary> summaries() throws IOException {
    Map<String, MetricSummary> summaries = new LinkedHashMap<>();
    each(
        point -> {
          double value = point.value();
          if (Double.isFinite(value) && !point.name.equals(TrialMarks.PROGRESS)) {
            summaries.merge(
                point.name, new MetricSummary(value, value, value), MetricSummary::then);
          }
        });
    return summaries;
  }

  /** Returns the finite points of one of the user's metrics, or of all if its name is empty. */
  default Map<String, List<MetricPoint>> metrics(String metric) throws IOException {
    Map<String, List<MetricPoint>> metrics = new TreeMap<>();
    each(
        point -> {
          if ((metric.isEmpty() || metric.equals(point.name))
              && !TrialMarks.isMark(point.name)
              && Double.isFinite(point.value())) {
            metrics
                .computeIfAbsent(point.name, name -> new ArrayList<>())
                .add(new MetricPoint(point.time(), point.value(), point.step));
          }
        });
    metrics.replaceAll((name, points) -> Collections.unmodifiableList(points));
    return metrics;
  }
}
