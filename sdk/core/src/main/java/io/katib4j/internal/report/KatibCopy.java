package io.katib4j.internal.report;

import static java.util.Objects.requireNonNull;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.log.Points;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Katib's copy of a trial's declared metrics: plain values, thinned to what its controller can
 * read. Katib would merge the rows of two attempts, so a new edition of the journal takes the place
 * of all.
 */
public final class KatibCopy {
  private static final Duration DEADLINE = Duration.ofSeconds(10);

  private final String trial;
  private final Address address;
  private final Set<String> declared;
  private final boolean follows;
  private final List<AsyncReporter> started = new ArrayList<>();
  private boolean hasRows;
  private boolean withdrawn;
  private boolean scored;
  private boolean hasObjectiveRows;
  private int edition = -1;
  private PointLog.@Nullable Reader reader;
  private volatile @Nullable AsyncReporter reporter;

  /**
   * Makes the copy of one attempt.
   *
   * @param hasRows whether an earlier attempt may have left rows
   */
  public KatibCopy(String trial, Address address, Collection<String> declared, boolean hasRows) {
    this.trial = trial;
    this.address = address;
    this.declared = Set.copyOf(declared);
    this.hasRows = hasRows;
    this.follows = hasRows;
  }

  /** Keeps the objective's reports from Katib, which would judge the trial by the best of them. */
  synchronized void expectScore() {
    scored = true;
    if (hasObjectiveRows) {
      hasObjectiveRows = false;
      edition = -1;
    }
  }

  void follow(Journal journal) throws IOException {
    List<Point> points = new ArrayList<>();
    synchronized (this) {
      if (withdrawn) {
        return;
      }
      AsyncReporter target;
      long at;
      do {
        points.clear();
        synchronized (journal) {
          if (edition != journal.edition()) {
            edition = journal.edition();
            reader = new PointLog.Reader(journal.log());
            restart();
          }
          at = requireNonNull(reader).position();
          reader.advance(at + PointLog.BLOCK, points::add);
        }
        target = requireNonNull(reporter);
        for (Point point : points) {
          String name = rowName(point.name, journal.objective);
          if (declared.contains(name) && Double.isFinite(Points.toDouble(point.kind, point.bits))) {
            hasObjectiveRows |= name.equals(journal.objective);
            target.replay(name, point);
          }
        }
      } while (reader.position() > at);
      if (target.ending) {
        target.reportedWhileEnding();
      }
    }
  }

  void flush() {
    requireNonNull(reporter).flush();
  }

  void finish(Journal journal) throws IOException {
    if (follows) {
      // An earlier attempt whose node was only cut off may have added rows since.
      synchronized (this) {
        edition = -1;
      }
      follow(journal);
    }
    requireNonNull(reporter).finish();
  }

  /**
   * Ends the copy of a trial that is told to stop. Katib deletes a Trial's rows before its pod, so
   * those that came since would stay for good.
   */
  public synchronized void withdrawIfDeleted() {
    withdrawn = true;
    AsyncReporter last = reporter;
    if (last == null) {
      return;
    }
    try (DbManagerClient client = DbManagerClient.connect(address.host(), address.port())) {
      last.close();
      if (client.get(trial, "", DEADLINE).size() < last.counters().sent()) {
        client.delete(trial, DEADLINE);
      }
    } catch (DbManagerException | KatibException e) {
      Log.alert(
          "If the trial has been deleted, some of its rows stay in Katib's database: "
              + e.getMessage());
    }
  }

  private String rowName(String metric, String objective) {
    if (metric.equals(TrialMarks.STAND_IN)) {
      return objective;
    }
    return scored && metric.equals(objective) ? TrialMarks.REPORTED : metric;
  }

  private void restart() {
    reporter =
        AsyncReporter.start(
            new PushSink(trial, address, new Clearing(List.copyOf(started), hasRows)),
            Reporters.configuredThinning(),
            Reporters.configuredFlushTimeout());
    started.add(reporter);
    hasRows = true;
  }

  /**
   * Lets the last edition's reporter end, and removes the rows, before the first new one is sent.
   */
  private final class Clearing implements PushSink.Gate {
    private final List<AsyncReporter> earlier;
    private boolean due;

    Clearing(List<AsyncReporter> earlier, boolean due) {
      this.earlier = earlier;
      this.due = due;
    }

    @Override
    public void pass(DbManagerClient client, Duration deadline) throws DbManagerException {
      for (AsyncReporter each : earlier) {
        try {
          each.close();
        } catch (KatibException e) {
          // Those points are in the new edition, or have been replaced.
        }
      }
      if (due) {
        client.delete(trial, deadline);
        due = false;
      }
    }
  }
}
