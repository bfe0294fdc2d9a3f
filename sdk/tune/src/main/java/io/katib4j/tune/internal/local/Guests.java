package io.katib4j.tune.internal.local;

import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.Settings;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.proto.ObservationStore;
import io.katib4j.tune.internal.engine.Referee;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The database behind a driver's DB manager, for what speaks Katib's protocol and not the channel:
 * a program that a trial starts, and a trial of a stored bundle of format 1 or 2, which runs its
 * own jars. Such trials compare themselves through rows under {@link #BOARD}.
 */
final class Guests implements ObservationStore {
  private static final String BOARD = "katib4j.rungs";

  private final Archive archive;
  private final Map<String, Guest> running = new ConcurrentHashMap<>();
  private final ObservationStore board = ObservationStore.inMemory();
  private final Study study;
  private final Referee referee;
  private boolean recalled;

  Guests(Study study, Archive archive, Referee referee) {
    this.study = study;
    this.archive = archive;
    this.referee = referee;
  }

  /** Returns what a JVM needs to find this database at that address. */
  static Map<String, String> environment(String address) {
    return Map.of(Settings.DB_MANAGER_ADDRESS, address, "KATIB4J_RUNG_KEY", BOARD);
  }

  /** Starts an attempt with no rows. */
  void admit(TrialRecord trial) throws IOException {
    running.put(trial.name(), new Guest(archive.newLog(trial, Archive.Source.GUESTS)));
  }

  /**
   * Ends an attempt. Its marks count only if it has no points of its own, as in formats 1 and 2.
   */
  void dismiss(TrialRecord trial) {
    Guest guest = running.remove(trial.name());
    if (guest == null || guest.marks.isEmpty()) {
      return;
    }
    if (archive.log(trial, Archive.Source.OWN).size() == 0) {
      guest.write(List.copyOf(guest.marks.values()));
    } else {
      Log.warn(
          "The metric "
              + Names.quote(guest.marks.keySet().iterator().next())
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
    if (guest != null) {
      guest.add(rows);
    } else if (trialName.equals(BOARD)) {
      board().insert(BOARD, rows);
    } else {
      throw new IllegalStateException("No trial called " + Names.quote(trialName) + " is running.");
    }
  }

  @Override
  public List<Observation> select(String trialName) {
    Guest guest = running.get(trialName);
    return guest != null ? guest.rows() : board.select(trialName);
  }

  @Override
  public void delete(String trialName) {
    board.delete(trialName);
  }

  /** Returns the board, on which the trials of earlier stretches come first. */
  private synchronized ObservationStore board() {
    Stopping rule = study.stopping();
    if (!recalled && rule != null) {
      for (long rung : rule.rungs()) {
        referee
            .shown(rung)
            .forEach(
                (trial, loss) ->
                    board.insert(
                        BOARD,
                        List.of(
                            new Observation(
                                Instant.EPOCH.toString(), "rung-" + rung, loss + " " + trial))));
      }
    }
    recalled = true;
    return board;
  }

  /** One attempt's rows, in the order that they came. */
  private static final class Guest {
    final Map<String, Point> latest = new ConcurrentHashMap<>();

    /** The last row of each reserved name, held back until it is known who can have sent it. */
    final Map<String, Observation> marks = new ConcurrentHashMap<>();

    private final Bytes log;
    private PointLog.@Nullable Writer writer;

    Guest(Bytes log) {
      this.log = log;
    }

    void add(List<Observation> rows) {
      rows.stream()
          .filter(row -> Names.isReserved(row.name()))
          .forEach(row -> marks.put(row.name(), row));
      write(rows.stream().filter(row -> !Names.isReserved(row.name())).toList());
    }

    synchronized void write(List<Observation> rows) {
      PointLog.Writer out = writer != null ? writer : new PointLog.Writer(log);
      writer = out;
      for (Observation row : rows) {
        Point point = History.point(row);
        if (point != null && Double.isFinite(point.value())) {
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
