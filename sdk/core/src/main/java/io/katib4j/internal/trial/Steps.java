package io.katib4j.internal.trial;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

  /** Returns the other metrics that had a finite value at the step that stands for the trial. */
  synchronized Map<String, Double> atObjective() {
    Map<String, Double> values = new LinkedHashMap<>();
    for (Other other : others) {
      if (Double.isFinite(other.atObjective())) {
        values.put(other.name, other.atObjective());
      }
    }
    return values;
  }

  /** A loop may report a metric before or after the objective, and which shows only at its end. */
  private final class Other implements DoubleConsumer {
    final String name;
    private long reports;
    private long lastStep;
    private boolean trails = true;
    private double last = Double.NaN;
    private double before = Double.NaN;
    private double after = Double.NaN;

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
        }
      }
    }

    void pick() {
      before = last;
      after = last;
    }

    double atObjective() {
      return reports == 1 ? last : trails && lastStep == count ? after : before;
    }
  }
}
