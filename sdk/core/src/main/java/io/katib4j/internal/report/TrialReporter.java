package io.katib4j.internal.report;

import static java.util.Objects.requireNonNull;

import io.katib4j.KatibException;
import io.katib4j.ReportCounters;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Threads;
import io.katib4j.internal.channel.HostClient;
import io.katib4j.internal.log.Journal;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The reporter of a {@code tune()} trial. A report only joins a queue. From there it goes to the
 * journal, which the host and Katib's copy each follow at their own pace.
 */
public final class TrialReporter extends Recorder {
  private static final long PAUSE_NANOS = 2_000_000;

  /** How long a trial's end waits for the host, before it leaves its points on disk. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(10);

  /** Progress is noted when it has changed by this part, so a log has little of it. */
  private static final double NEWS = 0.05;

  private final Journal journal;
  private final Inbox inbox;
  private final @Nullable HostClient hostClient;
  private final @Nullable KatibCopy copy;
  private final Semaphore news = new Semaphore(0);
  private volatile boolean threaded;
  private volatile long sent;
  private volatile double share = -1;
  private volatile double toldShare = -1;
  private volatile @Nullable Exception fault;

  /** Makes a reporter that keeps its points on the heap, and sends them nowhere. */
  public TrialReporter() {
    this(new Journal("", null), null, null, Long.MAX_VALUE);
  }

  /** Makes a reporter whose points move when it is {@linkplain #pump pumped} or started. */
  public TrialReporter(Journal journal, HostClient hostClient, @Nullable KatibCopy copy) {
    this(journal, hostClient, copy, Inbox.WHOLE_POINTS);
  }

  TrialReporter(
      Journal journal,
      @Nullable HostClient hostClient,
      @Nullable KatibCopy copy,
      long wholePoints) {
    super(false, journal.objective);
    this.journal = journal;
    this.hostClient = hostClient;
    this.copy = copy;
    this.inbox = new Inbox(backlog, allSeries(), wholePoints);
  }

  /** Has threads of its own move the points. */
  public void start() {
    threaded = true;
    requireNonNull(hostClient).start();
    Threads.daemon(
        "katib4j-journal",
        () -> {
          while (!closed) {
            try {
              pump();
              backlog.replenish();
            } catch (OutOfMemoryError e) {
              // The objective has filled the heap, and ends of that or frees it.
            }
            LockSupport.parkNanos(PAUSE_NANOS);
            news.acquireUninterruptibly();
            news.drainPermits();
          }
        });
  }

  /** Moves the points so far on. It never waits for a network. */
  public void pump() {
    long kept = inbox.kept();
    collect(false);
    write(kept);
  }

  /** Returns the journal, with every report so far. */
  public Journal journal() {
    collect(true);
    return journal;
  }

  /** Notes that the objective will return its score, so that no reported value of it counts. */
  public void expectScore() {
    if (copy != null) {
      copy.expectScore();
    }
  }

  /** Keeps the points in the spool from now on. */
  public void keepOnDisk() {
    journal().makeLasting();
  }

  /** Returns whether the engine has stopped the trial. */
  public boolean shouldStop() {
    if (hostClient == null || !hostClient.hasDecisions()) {
      return false;
    }
    collect(false);
    return hostClient.shouldStop();
  }

  public int missedDecisions() {
    return hostClient == null ? 0 : hostClient.missed();
  }

  /** Stores what there is, and from now on each report at once, as the JVM may end any moment. */
  public void hurry() {
    ending = true;
    reportedWhileEnding();
  }

  @Override
  public void reportProgress(long done, long total) {
    Checks.progress(done, total);
    if (hostClient != null && hostClient.hasDecisions()) {
      share = Math.min(1, (double) done / (double) total);
    }
  }

  /** A host that is away fails no flush, since the spool has the points. */
  @Override
  public void flush() {
    store(null);
    if (copy != null) {
      copy.flush();
    }
  }

  @Override
  public void finish() {
    // What shutdown hooks still report cannot be left to the background.
    ending = true;
    store(LAST_WAIT);
    try {
      if (copy != null) {
        copy.finish(journal);
      }
    } catch (IOException e) {
      throw notKept(e);
    }
  }

  @Override
  public ReportCounters counters() {
    if (!threaded) {
      pump();
    }
    return inbox.counters(sent);
  }

  /** Refuses later reports. It sends what a host takes at once, and never throws. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      hurry();
      journal.close();
      news.release();
      if (hostClient != null) {
        hostClient.close();
      }
    }
  }

  /** Throws if the trial has ended. */
  public void requireOpen() {
    checkOpen();
  }

  @Override
  void append(Series series, long step, long nowMicros, int kind, long bits) {
    boolean first = false;
    double now = share;
    if (Math.abs(now - toldShare) > NEWS * Math.abs(now) && series.name.equals(journal.objective)) {
      toldShare = now;
      first = inbox.addProgress(now);
    }
    first |= inbox.add(series, step, nowMicros, kind, bits);
    if (first && threaded) {
      news.release();
    }
  }

  @Override
  void reportedWhileEnding() {
    deliver(null);
  }

  private void store(@Nullable Duration patience) {
    deliver(patience);
    Exception cause = fault;
    if (cause != null) {
      throw notKept(cause);
    }
  }

  private static KatibException notKept(Exception cause) {
    return new KatibException(
        "Cannot keep the trial's points: "
            + cause
            + ". Check the free space of its disk, and that nothing removes the files beside its"
            + " output folder.",
        cause);
  }

  private void deliver(@Nullable Duration patience) {
    collect(true);
    write(inbox.kept());
    if (hostClient != null
        && !(patience == null ? hostClient.deliver() : hostClient.deliver(patience))) {
      journal.makeLasting();
    }
  }

  private void collect(boolean withStretches) {
    synchronized (journal) {
      try {
        inbox.moveTo(journal, withStretches);
      } catch (IOException | RuntimeException e) {
        fault = e;
      }
    }
  }

  private void write(long kept) {
    synchronized (journal) {
      journal.write();
      sent = Math.max(sent, kept);
    }
    try {
      if (copy != null) {
        copy.follow(journal);
      }
    } catch (IOException | RuntimeException e) {
      fault = e;
    }
    if (hostClient != null) {
      hostClient.wake();
    }
  }
}
