package io.katib4j.internal.report;

import static java.util.Objects.requireNonNull;

import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.ReportCounters;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;

/** The caller's half of every reporter: checks arguments and appends to the metric's series. */
public abstract class Recorder implements MetricsReporter {
  static final int MAX_METRICS = 1_000;

  final Backlog backlog = new Backlog(Runtime.getRuntime().maxMemory() / 8);

  private final Map<String, Series> byName = new ConcurrentHashMap<>();
  private final List<Series> all = new CopyOnWriteArrayList<>();
  private final boolean thinning;
  private volatile @Nullable Series ofSteps;
  private volatile @Nullable Journal journal;

  /** Set once reports can no longer be left to the background: at close and at exit. */
  volatile boolean ending;

  volatile boolean closed;

  Recorder(boolean thinning) {
    this.thinning = thinning;
  }

  @Override
  public final void reportMetric(String name, double value) {
    report(name, Points.DOUBLE, Double.doubleToRawLongBits(value));
  }

  @Override
  public final void reportMetric(String name, float value) {
    report(name, Points.FLOAT, Double.doubleToRawLongBits(value));
  }

  @Override
  public final void reportMetric(String name, long value) {
    report(name, Points.LONG, value);
  }

  @Override
  public final void reportMetrics(Map<String, ? extends Number> metrics) {
    Checks.notNull("The map of metrics", metrics);
    checkOpen();
    // One pass over the user's map, so that what is checked is what is recorded.
    Object[] entries = new Object[2 * metrics.size()];
    int size = 0;
    boolean known = true;
    for (Map.Entry<String, ? extends Number> entry : metrics.entrySet()) {
      String name = entry.getKey();
      Object value = entry.getValue();
      Series series = name == null ? null : byName.get(name);
      if (series == null) {
        Names.checkStorable("metric name", name);
        known = false;
      }
      if (!(value instanceof Number)) {
        throw new IllegalArgumentException(
            "The metric " + Names.quote(requireNonNull(name)) + " is " + value + ", not a number");
      }
      if (size == entries.length) {
        entries = Arrays.copyOf(entries, 2 * size + 2);
      }
      entries[size++] = series != null ? series : name;
      entries[size++] = value;
    }
    if (!known) {
      admit(entries, size);
    }
    long now = nowMicros();
    Series first = ofSteps;
    for (int i = 0; first != null && i < size; i += 2) {
      if (entries[i] == first) {
        append(entries, i, now);
      }
    }
    for (int i = 0; i < size; i += 2) {
      if (entries[i] != first) {
        append(entries, i, now);
      }
    }
    if (ending) {
      reportedWhileEnding();
    }
  }

  /** Returns the names that have been reported, in order of first use. */
  public final List<String> names() {
    List<String> names = new ArrayList<>();
    for (Series series : all) {
      if (series.reported() > 0) {
        names.add(series.name);
      }
    }
    return names;
  }

  /** Returns a metric's last finite value, or null if it has none. */
  public final @Nullable Double latest(String name) {
    Series series = byName.get(name);
    return series == null ? null : series.latest();
  }

  /**
   * Passes each later value of a metric to {@code observer}: in order, finite or not, unthinned.
   */
  public final void observe(String name, DoubleConsumer observer) {
    series(name).observe(observer);
  }

  /**
   * Like {@link #observe}, but ahead of the other values of the same call, which are of its step.
   */
  public final void observeSteps(String name, DoubleConsumer observer) {
    observe(name, observer);
    ofSteps = series(name);
  }

  /** Notes each later point in a journal too. */
  public final void noteIn(Journal journal) {
    this.journal = journal;
  }

  /** Stores everything, as {@link #close} does, but stays open for late reports. */
  public void finish() {
    flush();
  }

  /** The wall clock. Series keep their own order, so it may step back. */
  long nowMicros() {
    return System.currentTimeMillis() * 1000;
  }

  void append(Series series, long nowMicros, int kind, long bits) {
    series.add(nowMicros, kind, bits);
    Journal notes = journal;
    if (notes != null) {
      notes.add(series, series == ofSteps, nowMicros, kind, bits);
    }
  }

  /** Reports a point of an earlier attempt. */
  final void replay(String name, long micros, int kind, long bits) {
    append(series(name), micros, kind, bits);
  }

  /** Called on the caller's thread after a report that raced with close or came during exit. */
  void reportedWhileEnding() {}

  final List<Series> allSeries() {
    return all;
  }

  /** Queues each thinned metric's exact minimum, maximum and last value. */
  final void releaseExtremes(boolean last) {
    for (Series series : all) {
      series.releaseExtremes(last);
    }
  }

  final ReportCounters counters(long sent, long givenUp) {
    Counters counters = new Counters(sent, givenUp);
    for (Series series : all) {
      series.addTo(counters);
    }
    return counters;
  }

  private void append(Object[] entries, int at, long nowMicros) {
    Number value = (Number) entries[at + 1];
    int kind = Points.kindOf(value);
    append((Series) entries[at], nowMicros, kind, Points.bitsOf(kind, value));
  }

  private void report(String name, int kind, long bits) {
    checkOpen();
    append(series(name), nowMicros(), kind, bits);
    if (ending) {
      reportedWhileEnding();
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new KatibException(
          "Cannot report: the reporter is closed or its trial has ended. Finish reporting before"
              + " close, or before the objective returns.");
    }
  }

  private Series series(String name) {
    Series series = name == null ? null : byName.get(name);
    if (series != null) {
      return series;
    }
    Object[] entry = {Names.checkStorable("metric name", name), null};
    admit(entry, 2);
    return (Series) entry[0];
  }

  /** Replaces each name among the even slots with its series: all of them, or none. */
  private void admit(Object[] entries, int size) {
    synchronized (all) {
      int count = all.size();
      for (int i = 0; i < size; i += 2) {
        if (entries[i] instanceof String
            && !byName.containsKey(entries[i])
            && ++count > MAX_METRICS) {
          throw new IllegalArgumentException(
              "Cannot add the metric "
                  + Names.quote((String) entries[i])
                  + ": a reporter takes at most "
                  + MAX_METRICS
                  + " names. Keep step numbers and ids out of metric names.");
        }
      }
      for (int i = 0; i < size; i += 2) {
        if (entries[i] instanceof String) {
          Series known = byName.get(entries[i]);
          entries[i] = known != null ? known : create((String) entries[i]);
        }
      }
    }
  }

  private Series create(String name) {
    HistoryBudget budget = new HistoryBudget(name, thinning);
    for (Series other : all) {
      if (other.name.equalsIgnoreCase(name)) {
        Log.warn(
            "The metrics "
                + Names.quote(other.name)
                + " and "
                + Names.quote(name)
                + " differ only by case, and Katib on MySQL reads them as one. Rename one.");
        budget = other.budget;
        break;
      }
    }
    Series series = new Series(name, budget, backlog);
    all.add(series);
    byName.put(name, series);
    return series;
  }
}
