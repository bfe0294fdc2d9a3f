package io.katib4j.tune.internal.local;

import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.proto.ObservationStore;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The database behind a driver's DB manager, for a program that a trial starts and that speaks
 * Katib's protocol.
 */
final class TrialDatabase implements ObservationStore {
  private final Archive archive;
  private final Map<String, Guest> running = new ConcurrentHashMap<>();

  TrialDatabase(Archive archive) {
    this.archive = archive;
  }

  /** Starts an attempt with no rows. */
  void admit(TrialRecord trial) throws IOException {
    running.put(trial.name(), new Guest(archive.newLog(trial, Archive.Source.GUESTS)));
  }

  void dismiss(TrialRecord trial) {
    Guest guest = running.remove(trial.name());
    String reserved = guest == null ? null : guest.reserved;
    if (reserved != null) {
      Log.warn(
          "The metric "
              + Names.quote(reserved)
              + " of a program that "
              + trial.name()
              + " started is refused: names that start with "
              + TrialMarks.PREFIX
              + " are reserved. Rename it.");
    }
  }

  @Nullable Double latest(TrialRecord trial, String metric) {
    Guest guest = running.get(trial.name());
    Point point = guest == null ? null : guest.latest.get(metric);
    return point == null ? null : point.value();
  }

  @Override
  public void insert(String trialName, List<Observation> rows) {
    Guest guest = running.get(trialName);
    if (guest == null) {
      throw new IllegalStateException("No trial called " + Names.quote(trialName) + " is running.");
    }
    guest.add(rows);
  }

  @Override
  public List<Observation> select(String trialName) {
    Guest guest = running.get(trialName);
    return guest != null ? guest.rows() : List.of();
  }

  @Override
  public void delete(String trialName) {
    // A trial's rows go with its attempt.
  }

  /** One attempt's rows, in the order that they came. */
  private static final class Guest {
    final Map<String, Point> latest = new ConcurrentHashMap<>();
    volatile @Nullable String reserved;
    private final Bytes log;
    private PointLog.@Nullable Writer writer;

    Guest(Bytes log) {
      this.log = log;
    }

    synchronized void add(List<Observation> rows) {
      PointLog.Writer out = writer != null ? writer : new PointLog.Writer(log);
      writer = out;
      for (Observation row : rows) {
        Point point = History.point(row);
        if (Names.isReserved(row.name())) {
          reserved = row.name();
        } else if (point != null && Double.isFinite(point.value())) {
          out.add(point);
          latest.merge(point.name, point, (old, next) -> next.micros < old.micros ? old : next);
        }
      }
      try {
        log.store();
      } catch (IOException e) {
        // The heap has them, and storing the trial tells of the disk.
      }
    }

    List<Observation> rows() {
      List<Observation> rows = new ArrayList<>();
      try {
        PointLog.read(
            log,
            point ->
                rows.add(
                    new Observation(
                        point.time().toString(), point.name, Double.toString(point.value()))));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return rows;
    }
  }
}
