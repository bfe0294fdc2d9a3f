package io.katib4j.internal.trial;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.DoubleConsumer;

/**
 * Follows a trial's objective, to know the step that stands for the trial and the other metrics as
 * they were then. Runs inside reporting calls, so it only takes notes.
 */
public final class Steps {
  /** Which of the objective's values stands for a trial. */
  public enum Pick {
    MIN,
    MAX,
    LATEST
  }

  private final Pick pick;
  private final List<Other> others = new ArrayList<>();
  private long count;
  private long lastFinite;
  private long picked;
  private double pickedValue;

  Steps(Pick pick) {
    this.pick = pick;
  }

  synchronized void objective(double value) {
    count++;
    if (!Double.isFinite(value)) {
      return;
    }
    lastFinite = count;
    if (picked == 0
        || pick == Pick.LATEST
        || (pick == Pick.MIN ? value < pickedValue : value > pickedValue)) {
      picked = count;
      pickedValue = value;
      for (int i = 0; i < others.size(); i++) {
        others.get(i).pick();
      }
    }
  }

  /** Returns what to pass each value of another metric to. */
  synchronized DoubleConsumer follow(String metric) {
    Other other = new Other(metric);
    others.add(other);
    return other;
  }

  synchronized long count() {
    return count;
  }

  synchronized boolean wasEverFinite() {
    return lastFinite > 0;
  }

  /** Returns the step from which the objective has not been finite, or 0 if it is now. */
  synchronized long divergedAt() {
    return lastFinite < count ? lastFinite + 1 : 0;
  }

  /** Returns the other metrics that had a value at the step that stands for the trial. */
  synchronized Map<String, Double> atObjective() {
    Map<String, Double> values = new LinkedHashMap<>();
    for (Other other : others) {
      other.atObjective().ifPresent(value -> values.put(other.name, value));
    }
    return values;
  }

  /** Returns whether another metric's last value was NaN or infinite. */
  synchronized boolean endedNotFinite(String metric) {
    return others.stream()
        .anyMatch(other -> other.name.equals(metric) && !Double.isFinite(other.last));
  }

  /** A loop may report a metric before or after the objective, and which shows only at its end. */
  private final class Other implements DoubleConsumer {
    final String name;
    private long reports;
    private long lastStep;
    private boolean trails = true;
    private double last;
    private double before;
    private double after;
    private long reportsBefore;
    private long reportsAfter;

    Other(String name) {
      this.name = name;
    }

    @Override
    public void accept(double value) {
      synchronized (Steps.this) {
        // One that trails the objective comes once after a value of it, and never before the first.
        trails &= count > lastStep;
        reports++;
        lastStep = count;
        last = value;
        if (count == picked) {
          after = value;
          reportsAfter = reports;
        }
      }
    }

    void pick() {
      before = last;
      after = last;
      reportsBefore = reports;
      reportsAfter = reports;
    }

    OptionalDouble atObjective() {
      if (reports == 1) {
        return OptionalDouble.of(last);
      }
      return (trails ? reportsAfter : reportsBefore) == 0
          ? OptionalDouble.empty()
          : OptionalDouble.of(trails ? after : before);
    }
  }
}
