package io.katib4j.internal.report;

import io.katib4j.internal.Checks;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.trainer.TrainJob;
import io.katib4j.proto.Observation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** A reporter that also keeps a TrainJob's status, which never makes it throw. */
final class TrainJobReporter extends AsyncReporter implements TrainJob.Source {
  /** Enough for a shutdown hook's last values. More come from training that goes on during exit. */
  private static final int PROMPT_LATE_REPORTS = 10;

  private static final long LATE_PAUSE_NANOS = 500_000_000;

  private final TrainJob job;
  private final AtomicInteger lateReports = new AtomicInteger();
  private final AtomicBoolean finished = new AtomicBoolean();

  private TrainJobReporter(Sink sink, boolean thinning, Duration timeout, TrainJob job) {
    super(sink, thinning, timeout, Clock.SYSTEM);
    this.job = job;
  }

  static AsyncReporter start(Sink sink, boolean thinning, Duration timeout, String url) {
    TrainJobReporter reporter = new TrainJobReporter(sink, thinning, timeout, TrainJob.at(url));
    reporter.job.follow(reporter);
    return reporter.start();
  }

  @Override
  public void reportProgress(long done, long total) {
    Checks.progress(done, total);
    if (closed) {
      return;
    }
    job.progress(done, total);
    if (ending) {
      reportedWhileEnding();
    }
  }

  @Override
  public void flush() {
    beside(super::flush, false);
  }

  @Override
  public void finish() {
    beside(super::finish, !finished.getAndSet(true));
  }

  /** Any of these may be the last, so each is an update, and it is their callers that are paced. */
  @Override
  void reportedWhileEnding() {
    if (lateReports.incrementAndGet() > PROMPT_LATE_REPORTS) {
      LockSupport.parkNanos(LATE_PAUSE_NANOS);
    }
    beside(super::reportedWhileEnding, false);
  }

  @Override
  public List<Observation> takeLatest() {
    List<Observation> values = new ArrayList<>();
    for (Series series : allSeries()) {
      Observation latest = series.takeLatest();
      if (latest != null) {
        values.add(latest);
      }
    }
    return values;
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  @Override
  public boolean isEnding() {
    return ending;
  }

  /** Delivers to both at once, so that neither's outage delays the other. */
  private void beside(Runnable delivery, boolean last) {
    TrainJob.Wait update = job.hurry(this, timeoutNanos, last);
    try {
      delivery.run();
    } finally {
      String warning = update.end();
      if (warning != null) {
        // Loggers may be closed at exit.
        alerts.tell(ending && !closed ? () -> Log.alert(warning) : () -> Log.warn(warning));
      }
    }
  }
}
