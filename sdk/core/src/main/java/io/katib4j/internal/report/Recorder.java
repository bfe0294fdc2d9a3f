package io.katib4j.internal.report;

import static java.util.Objects.requireNonNull;

import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.ReportCounters;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.Points;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** The caller's half of every reporter: checks arguments and appends to the metric's series. */
public abstract class Recorder implements MetricsReporter {
  static final int MAX_METRICS = 1_000;

  /** The step of a report that has none. */
  static final long NO_STEP = Journal.counted(1);

  final Backlog backlog = new Backlog(Runtime.getRuntime().maxMemory() / 8);

  private final Map<String, Series> byName = new ConcurrentHashMap<>();
  private final List<Series> all = new CopyOnWriteArrayList<>();
  private final boolean thinning;

  /** The metric that is recorded last of those in one call. */
  private final String objective;

  /** Set once reports can no longer be left to the background: at close and at exit. */
  volatile boolean ending;

  volatile boolean closed;

  Recorder(boolean thinning) {
    this(thinning, "");
  }

  Recorder(boolean thinning, String objective) {
    this.thinning = thinning;
    this.objective = objective;
  }

  @Override
  public final void reportMetric(String name, double value) {
    report(name, NO_STEP, Points.DOUBLE, Double.doubleToRawLongBits(value));
  }

  @Override
  public final void reportMetric(String name, float value) {
    report(name, NO_STEP, Points.FLOAT, Double.doubleToRawLongBits(value));
  }

  @Override
  public final void reportMetric(String name, long value) {
    report(name, NO_STEP, Points.LONG, value);
  }

  @Override
  public final void reportMetric(String name, double value, long step) {
    report(name, Checks.step(step), Points.DOUBLE, Double.doubleToRawLongBits(value));
  }

  @Override
  public final void reportMetric(String name, float value, long step) {
    report(name, Checks.step(step), Points.FLOAT, Double.doubleToRawLongBits(value));
  }

  @Override
  public final void reportMetric(String name, long value, long step) {
    report(name, Checks.step(step), Points.LONG, value);
  }

  @Override
  public final void reportMetrics(Map<String, ? extends Number> metrics) {
    reportAll(metrics, NO_STEP);
  }

  @Override
  public final void reportMetrics(Map<String, ? extends Number> metrics, long step) {
    reportAll(metrics, Checks.step(step));
  }

  private void reportAll(Map<String, ? extends Number> metrics, long step) {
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
        Names.checkMetric(name);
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
    int last = -1;
    for (int i = 0; i < size; i += 2) {
      if (((Series) entries[i]).name.equals(objective)) {
        last = i;
      } else {
        append(entries, i, step, now);
      }
    }
    if (last >= 0) {
      append(entries, last, step, now);
    }
    if (ending) {
      reportedWhileEnding();
    }
  }

  /** Stores everything, as {@link #close} does, but stays open for late reports. */
  public void finish() {
    flush();
  }

  /** Returns whether every metric goes to Katib's database. */
  boolean pushes() {
    return false;
  }

  /** The wall clock. Series keep their own order, so it may step back. */
  long nowMicros() {
    return System.currentTimeMillis() * 1000;
  }

  /** Takes a report. Katib's rows have no step, so only a trial's reporter keeps it. */
  void append(Series series, long step, long nowMicros, int kind, long bits) {
    series.add(nowMicros, kind, bits);
  }

  /** Reports a point of a log under that name, which may be a mark's, with its own time. */
  final void replay(String name, Point point) {
    Series series = byName.get(name);
    append(series != null ? series : admit(name), NO_STEP, point.micros, point.kind, point.bits);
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

  private void append(Object[] entries, int at, long step, long nowMicros) {
    Number value = (Number) entries[at + 1];
    int kind = Points.kindOf(value);
    append((Series) entries[at], step, nowMicros, kind, Points.bitsOf(kind, value));
  }

  private void report(String name, long step, int kind, long bits) {
    checkOpen();
    append(series(name), step, nowMicros(), kind, bits);
    if (ending) {
      reportedWhileEnding();
    }
  }

  final void checkOpen() {
    if (closed) {
      throw new KatibException(
          "Cannot report: the reporter is closed or its trial has ended. Finish reporting before"
              + " close, or before the objective returns.");
    }
  }

  private Series series(String name) {
    Series series = name == null ? null : byName.get(name);
    return series != null ? series : admit(Names.checkMetric(name));
  }

  private Series admit(String name) {
    Object[] entry = {name, null};
    admit(entry, 2);
    return (Series) entry[0];
  }

  /** Replaces each name among the even slots with its series: all of them, or none. */
  private void admit(Object[] entries, int size) {
    synchronized (all) {
      List<String> names = new ArrayList<>(byName.keySet());
      for (int i = 0; i < size; i += 2) {
        if (entries[i] instanceof String && !byName.containsKey(entries[i])) {
          checkNew((String) entries[i], names);
          names.add((String) entries[i]);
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

  private void checkNew(String name, List<String> others) {
    String action = "Cannot add the metric " + Names.quote(name) + ": ";
    if (others.size() >= MAX_METRICS) {
      throw new IllegalArgumentException(
          action
              + "a reporter takes at most "
              + MAX_METRICS
              + " names. Keep step numbers and ids out of metric names.");
    }
    for (String other : others) {
      if (pushes() && other.equalsIgnoreCase(name)) {
        throw new IllegalArgumentException(
            action
                + "it differs from "
                + Names.quote(other)
                + " only by case, and Katib on MySQL reads them as one. Rename one.");
      }
    }
  }

  private Series create(String name) {
    Series series = new Series(name, all.size(), new HistoryBudget(name, thinning), backlog);
    all.add(series);
    byName.put(name, series);
    return series;
  }
}
