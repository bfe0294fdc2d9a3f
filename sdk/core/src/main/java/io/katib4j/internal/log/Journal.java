package io.katib4j.internal.log;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The history of a trial as one attempt has it: what it took over, and then its own. It numbers the
 * points that have no step. A report that replaces earlier attempts' points starts a new edition of
 * the log, so no reader has to know of replacement.
 */
public final class Journal {
  /** The name of the entry that tells how far training had come at the objective's next point. */
  public static final String PROGRESS = "katib4j-progress";

  private static final int HEAP_BYTES = 1 << 20;

  /** The first objective's name, or nothing if no experiment runs the trial. */
  public final String objective;

  private final @Nullable Supplier<Path> spool;
  private Bytes log = new Bytes();
  private PointLog.Writer writer = new PointLog.Writer(log);
  private Map<String, Track> tracks = new HashMap<>();
  private int edition;

  /** How many of the first points are earlier attempts'. */
  private long inherited;

  private boolean goesOn;
  private boolean hasSteps;
  private boolean lasting;
  private boolean warned;
  private boolean closed;

  /** With a {@code spool}, a long log, or one that a later attempt needs, is kept in that file. */
  public Journal(String objective, @Nullable Supplier<Path> spool) {
    this.objective = objective;
    this.spool = spool;
  }

  /** Returns the step to pass for a report that has none, and comes so many after the last one. */
  public static long counted(long reports) {
    return -reports;
  }

  /** Starts from those points of an earlier attempt's log that are {@code wanted}. */
  public synchronized void inherit(Bytes earlier, long length, Predicate<Point> wanted)
      throws IOException {
    lasting = true;
    rewrite(earlier, length, Long.MAX_VALUE, wanted);
  }

  /** Notes that the inherited points are a checkpoint's, so reports without a step follow them. */
  public synchronized void goOn() {
    goesOn = true;
  }

  /** Adds a report, whose {@code step} is its own or is {@link #counted}. */
  public synchronized void add(String name, long step, long micros, int kind, long bits)
      throws IOException {
    hasSteps |= step >= 0;
    goesOn |= step >= 0 && name.equals(objective);
    if (isInDoubt() && name.equals(objective)) {
      // Nothing tells which of the earlier epochs this attempt trains again.
      goesOn = true;
      if (track(name).highest >= 0) {
        Log.warn(
            "This attempt has no checkpoint() to go on from, and reports "
                + Names.quote(name)
                + " without a step, so its history starts anew. To go on from files of your own,"
                + " give each report its step, or call checkpoint().");
      }
      rewrite(log, Long.MAX_VALUE, inherited, point -> hasSteps && !point.counted);
    } else if (step >= 0 && step <= track(name).lastInherited) {
      rewrite(log, Long.MAX_VALUE, inherited, new Before(name, step));
    }
    put(name, step, micros, kind, bits);
  }

  /** Keeps the log in its file from now on, for a later attempt. */
  public synchronized void makeLasting() {
    lasting = true;
    write();
  }

  /** Brings the file up to date, if there is to be one. After a failure the heap has the rest. */
  public synchronized void write() {
    try {
      store();
    } catch (IOException e) {
      if (!warned) {
        warned = true;
        Log.warn(
            "Cannot write the trial's points to disk: "
                + e
                + ". If it is interrupted, its next attempt will lack some. Check the disk's free"
                + " space.");
      }
    }
  }

  /** Makes the points so far last under another name too, and returns their length. */
  public synchronized long saveAs(Path file) throws IOException {
    lasting = true;
    store();
    log.sync();
    if (!Trees.link(file, requireNonNull(log.file()))) {
      Trees.sync(Files.copy(requireNonNull(log.file()), file));
    }
    return log.size();
  }

  /** Writes what there is, and then leaves the file to the next attempt. */
  public synchronized void close() {
    write();
    closed = true;
  }

  /** Returns the log of this edition. Hold this journal's lock while reading it. */
  public synchronized Bytes log() {
    return log;
  }

  public synchronized int edition() {
    return edition;
  }

  /** Returns a metric's last step, or 0. Points that may yet be dropped do not count. */
  public synchronized long lastStep(String name) {
    return isInDoubt() && track(name).lastInherited >= 0 ? 0 : track(name).step;
  }

  /** Returns the objective's highest step, or -1. Points that may yet be dropped do not count. */
  public synchronized long step() {
    return isInDoubt() ? -1 : track(objective).highest;
  }

  /** Returns how many of the objective's points have had a higher step than all before them. */
  public synchronized long reports() {
    return track(objective).rises;
  }

  /** Returns the step up to which earlier attempts were let go on: all but their last. */
  public synchronized long settledStep() {
    return track(objective).settled;
  }

  /** Returns whether the attempt has yet to show that it goes on from the earlier points. */
  private boolean isInDoubt() {
    return inherited > 0 && !goesOn;
  }

  private void store() throws IOException {
    Path file = spill();
    if (file != null && !file.equals(log.file())) {
      log.rename(file);
    }
  }

  /**
   * Stores, under a name of its own until the edition is whole. Returns the name that it is to
   * have.
   */
  private @Nullable Path spill() throws IOException {
    if (spool == null || closed || !(lasting || log.size() > HEAP_BYTES)) {
      return null;
    }
    Path file = spool.get();
    if (log.file() == null) {
      Trees.createFolder(requireNonNull(file.getParent()));
      log.keepIn(file.resolveSibling(file.getFileName() + "." + edition % 2));
    }
    log.store();
    return file;
  }

  /**
   * Copies a log to a new edition. Of its first {@code earlier} points, only those that are kept.
   */
  private void rewrite(Bytes old, long length, long earlier, Predicate<Point> kept)
      throws IOException {
    log = new Bytes();
    writer = new PointLog.Writer(log);
    tracks = new HashMap<>();
    edition++;
    inherited = 0;
    Map<String, Long> lastSteps = new HashMap<>();
    long[] read = {0};
    PointLog.Reader reader = new PointLog.Reader(old);
    long end = Math.min(length, old.size());
    for (long at = 0; at < end; ) {
      at = Math.min(end, at + HEAP_BYTES);
      reader.advance(
          at,
          point -> {
            long last = requireNonNullElse(lastSteps.put(point.name, point.step), 0L);
            boolean isEarlier = read[0]++ < earlier;
            if (!isEarlier || kept.test(point)) {
              long highest = track(point.name).highest;
              Track track =
                  put(
                      point.name,
                      point.counted ? counted(point.step - last) : point.step,
                      point.micros,
                      point.kind,
                      point.bits);
              if (isEarlier) {
                inherited++;
                track.settled = highest;
                track.lastInherited = track.step;
              }
            }
          });
      if (at < end) {
        spill();
      }
    }
    write();
  }

  private Track put(String name, long step, long micros, int kind, long bits) {
    Track track = track(name);
    track.step = step < 0 ? track.step - step : step;
    track.first = track.highest < 0 ? track.step : track.first;
    track.rises += track.step > track.highest ? 1 : 0;
    track.highest = Math.max(track.highest, track.step);
    // Steps that an attempt starts over itself, as with each fold, replace nothing.
    track.lastInherited = -1;
    track.micros = Math.max(micros, track.micros + 1);
    writer.add(new Point(name, track.step, step < 0, track.micros, kind, bits));
    return track;
  }

  private Track track(String name) {
    return tracks.computeIfAbsent(name, key -> new Track());
  }

  /**
   * Keeps what stands when a metric's step is reported again: its own earlier steps. The
   * objective's step is training's, so it also takes the later steps of the metrics that followed
   * it.
   */
  private final class Before implements Predicate<Point> {
    private final String name;
    private final long step;
    private boolean passed;

    Before(String name, long step) {
      this.name = name;
      this.step = step;
      this.passed = name.equals(objective) && step <= track(name).first;
    }

    @Override
    public boolean test(Point point) {
      if (point.step >= step && point.name.equals(name)) {
        passed = name.equals(objective);
        return false;
      }
      return !passed || (point.step < step && !point.counted);
    }
  }

  private static final class Track {
    long step;
    long micros;
    long highest = -1;
    long first;
    long rises;
    long lastInherited = -1;
    long settled = -1;
  }
}
