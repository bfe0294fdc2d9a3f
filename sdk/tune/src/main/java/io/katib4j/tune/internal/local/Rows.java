package io.katib4j.tune.internal.local;

import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.engine.MetricSummary;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What an attempt reported, which may be more than the heap holds. */
interface Rows {
  /** Passes on every row, in time order. */
  void each(Sink sink) throws IOException;

  /** Frees the rows, once they are stored or not wanted. */
  default void discard() {}

  static Rows of(List<Observation> rows) {
    return sink -> {
      for (Observation row : rows) {
        sink.accept(row);
      }
    };
  }

  default List<Observation> select(Predicate<Observation> wanted) throws IOException {
    List<Observation> rows = new ArrayList<>();
    each(
        row -> {
          if (wanted.test(row)) {
            rows.add(row);
          }
        });
    return rows;
  }

  /** Sums up every metric, from the few rows of each that decide its summary. */
  default Map<String, MetricSummary> summaries() throws IOException {
    Map<String, Telling> metrics = new LinkedHashMap<>();
    each(row -> metrics.computeIfAbsent(row.name(), name -> new Telling(row)).add(row));
    return MetricSummary.of(
        metrics.values().stream()
            .flatMap(
                each -> Stream.of(each.min, each.max, each.lastFinite, each.lastNumber, each.last))
            .toList());
  }

  /** Takes rows. */
  interface Sink {
    void accept(Observation row) throws IOException;
  }

  /** A metric's extremes and its last rows. */
  final class Telling {
    private Observation min;
    private Observation max;
    private Observation lastFinite;
    private Observation lastNumber;
    private Observation last;
    private double lowest = Double.POSITIVE_INFINITY;
    private double highest = Double.NEGATIVE_INFINITY;

    private Telling(Observation first) {
      min = first;
      max = first;
      lastFinite = first;
      lastNumber = first;
      last = first;
    }

    private void add(Observation row) {
      double value = MetricSummary.parse(row.value());
      last = row;
      if (!Double.isNaN(value) || row.value().equals("NaN")) {
        lastNumber = row;
      }
      if (Double.isFinite(value)) {
        lastFinite = row;
        if (value < lowest) {
          lowest = value;
          min = row;
        }
        if (value > highest) {
          highest = value;
          max = row;
        }
      }
    }
  }
}
