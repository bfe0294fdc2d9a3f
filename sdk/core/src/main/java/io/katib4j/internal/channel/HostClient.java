package io.katib4j.internal.channel;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.PointLog;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.BooleanSupplier;

/**
 * A trial's end of the channel. It brings the host's copy of the journal up to date, and asks
 * whether the trial goes on. Nobody waits long for it, and what a host that is away has missed is
 * sent later.
 */
public final class HostClient {
  /** How long training waits for a host that answered the last time. */
  public static final Duration PATIENCE = Duration.ofSeconds(3);

  private static final Duration GATHER = Duration.ofMillis(50);
  private static final Duration RETRY = Duration.ofMillis(250);

  private final Host host;
  private final String trial;
  private final String id;
  private final int failures;
  private final Journal journal;
  private final long[] decisions;
  private final Clock clock;
  private final Object exchanging = new Object();

  private boolean threaded;
  private boolean byReports;
  private long askedAtReport;
  private int edition = -1;
  private long held;
  private long size;
  private long judged = -1;
  private long reached = -1;
  private int missed;
  private int waiters;
  private boolean stop;
  private boolean late;
  private boolean closed;
  private boolean warned;
  private String problem = "it has not answered";

  /**
   * Makes the link of one attempt, whose callers do the sending until it is {@linkplain #start
   * started}.
   *
   * @param decisions the steps at which the engine may stop a trial, in order
   */
  public HostClient(
      Host host,
      String trial,
      String id,
      int failures,
      Journal journal,
      long[] decisions,
      Clock clock) {
    this.host = host;
    this.trial = trial;
    this.id = id;
    this.failures = failures;
    this.journal = journal;
    this.decisions = decisions;
    this.clock = clock;
  }

  /** Sets whether decisions count the objective's reports and not its steps, and returns this. */
  public synchronized HostClient byReports(boolean byReports) {
    this.byReports = byReports;
    return this;
  }

  /** Leaves the sending to a thread of its own, as a network needs. */
  public synchronized void start() {
    threaded = true;
    Threads.daemon("katib4j-host-client", this::run);
  }

  /** Returns whether the engine ever stops a trial. */
  public boolean hasDecisions() {
    return decisions.length > 0;
  }

  /** Has what is new in the journal sent. */
  public void wake() {
    catchUp();
    synchronized (this) {
      if (threaded) {
        notifyAll();
        return;
      }
    }
    await(this::isDelivered, PATIENCE);
  }

  /** Returns whether the host has the whole journal. One that is late already is not waited for. */
  public boolean deliver() {
    return deliver(isLate() ? Duration.ZERO : PATIENCE);
  }

  /** Returns whether the host has the whole journal within that time. */
  public boolean deliver(Duration patience) {
    catchUp();
    return await(this::isDelivered, patience);
  }

  /** Returns whether the engine has stopped the trial, and asks if a decision is due. */
  public boolean shouldStop() {
    long step;
    long reports;
    synchronized (journal) {
      step = catchUp();
      reports = journal.reports();
    }
    synchronized (this) {
      long asked = Math.max(judged, reached);
      if (stop
          || step <= asked
          || !(byReports ? isDue(askedAtReport, reports) : isDue(asked, step))) {
        return stop;
      }
      askedAtReport = reports;
      reached = step;
    }
    boolean answered = await(() -> stop || judged >= reached, isLate() ? Duration.ZERO : PATIENCE);
    synchronized (this) {
      missed += answered ? 0 : 1;
      return stop;
    }
  }

  /** Returns how often training went on without an answer. */
  public synchronized int missed() {
    return missed;
  }

  public synchronized void close() {
    closed = true;
    notifyAll();
  }

  private boolean isDue(long after, long step) {
    int at = Arrays.binarySearch(decisions, after);
    int next = at >= 0 ? at + 1 : -at - 1;
    return next < decisions.length && decisions[next] <= step;
  }

  private synchronized boolean isLate() {
    return late;
  }

  private synchronized boolean isDelivered() {
    return held >= size;
  }

  /** Notes how the journal stands, and returns its step. */
  private long catchUp() {
    synchronized (journal) {
      synchronized (this) {
        if (edition != journal.edition()) {
          edition = journal.edition();
          held = 0;
          askedAtReport = 0;
          judged = journal.settledStep();
          reached = judged;
        }
        size = journal.log().size();
        return journal.step();
      }
    }
  }

  private boolean await(BooleanSupplier done, Duration patience) {
    long start = clock.nanos();
    boolean interrupted = Thread.interrupted();
    try {
      while (true) {
        synchronized (this) {
          long left = patience.minus(clock.since(start)).toNanos();
          if (done.getAsBoolean()) {
            return true;
          }
          if (closed || left <= 0) {
            giveUpWaiting();
            return false;
          }
          if (threaded) {
            waiters++;
            notifyAll();
            interrupted |= !clock.pause(this, left);
            waiters--;
            continue;
          }
        }
        try {
          if (!exchange()) {
            clock.sleep(RETRY);
          }
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void giveUpWaiting() {
    late = true;
    notifyAll();
    if (!warned && !closed) {
      warned = true;
      Log.warn(
          "Cannot reach the experiment's host: "
              + problem
              + ". Training goes on, with no early stopping until it is back. The points are kept,"
              + " and sent then.");
    }
  }

  private void run() {
    while (awaitWork()) {
      boolean answered = exchange();
      synchronized (this) {
        if (!closed && (!answered || (waiters == 0 && size - held < PointLog.BLOCK))) {
          pause(answered);
        }
      }
    }
  }

  /** Lets points gather, unless someone waits. After a failure nothing cuts the pause short. */
  private void pause(boolean answered) {
    long start = clock.nanos();
    Duration pause = answered ? GATHER : RETRY;
    while (!closed && !(answered && waiters > 0) && !clock.passed(start, pause)) {
      clock.pause(this, pause.minus(clock.since(start)).toNanos());
    }
  }

  private synchronized boolean awaitWork() {
    while (!closed && held >= size && (stop || judged >= reached)) {
      clock.pause(this, Long.MAX_VALUE);
    }
    return !closed;
  }

  /** Sends one parcel, and returns whether the host took it. */
  private boolean exchange() {
    synchronized (exchanging) {
      try {
        Host.Parcel parcel = next();
        Host.Receipt receipt = host.send(parcel);
        if (receipt.word == Host.Word.STRANGER) {
          // The attempt is under way, so it is too late for whatever the answer asks of it.
          host.begin(trial, id, failures);
          receipt = host.send(parcel);
        }
        return note(parcel, receipt);
      } catch (IOException | RuntimeException | OutOfMemoryError e) {
        synchronized (this) {
          problem = String.valueOf(e.getMessage());
        }
        return false;
      }
    }
  }

  private Host.Parcel next() throws IOException {
    synchronized (journal) {
      catchUp();
      long offset;
      synchronized (this) {
        offset = held;
      }
      byte[] bytes = journal.log().read(offset, PointLog.BLOCK);
      synchronized (this) {
        return new Host.Parcel(
            trial,
            id,
            edition,
            offset,
            bytes,
            judged,
            offset + bytes.length >= size ? reached : judged);
      }
    }
  }

  private synchronized boolean note(Host.Parcel parcel, Host.Receipt receipt) {
    notifyAll();
    if (receipt.word == Host.Word.SUPERSEDED || receipt.word == Host.Word.STRANGER) {
      closed = true;
      return false;
    }
    late = false;
    if (parcel.edition == edition) {
      held = receipt.held;
      if (receipt.word != Host.Word.NONE) {
        judged = Math.max(judged, parcel.reached);
        stop |= receipt.word == Host.Word.STOP;
      }
    }
    return true;
  }
}
