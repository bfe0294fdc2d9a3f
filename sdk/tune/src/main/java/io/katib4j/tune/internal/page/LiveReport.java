package io.katib4j.tune.internal.page;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.ExperimentNotFoundException;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Keeps a report current while its experiment runs, and leaves the ordinary one. */
public final class LiveReport {
  private static final Duration TICK = Duration.ofSeconds(1);

  /** A page takes time in proportion to its trials, to write and to open. */
  private static final Duration PAUSE_PER_TRIAL = Duration.ofNanos(1_800_000);

  private final Run run;
  private final Clock clock;
  private final LiveFile file;
  private final Executor background;

  /** It is null unless the report is live. A thread follows for as long as its own is here. */
  private volatile @Nullable LivePage page;

  private long edition;
  private volatile boolean warned;

  public LiveReport(Run run, LiveFile file) {
    this(run, file, task -> Threads.daemon("katib4j-live-report", task));
  }

  LiveReport(Run run, LiveFile file, Executor background) {
    this.run = run;
    this.clock = run.clock();
    this.file = file;
    this.background = background;
    run.afterClose(this::settle);
  }

  /** Writes the page now, or throws. If the experiment runs, it follows from then on. */
  public synchronized void start() {
    Snapshot now = run.snapshot();
    if (now.state() != ExperimentState.RUNNING) {
      file.write(HtmlReport.render(now, run));
      file.end();
      page = null;
    } else if (page == null) {
      LivePage fresh = new LivePage(run);
      write(fresh, now);
      page = fresh;
      background.execute(() -> follow(fresh));
    }
  }

  /** Goes live again after a change that may have restarted the experiment. It does not throw. */
  public void restart() {
    harmlessly(this::start);
  }

  /** Leaves the ordinary report before it returns, if the experiment is over. It does not throw. */
  public synchronized void settle() {
    if (page != null) {
      harmlessly(this::start);
    }
  }

  private void follow(LivePage own) {
    try {
      for (long due = clock.nanos(); page == own && !run.isClosed(); ) {
        clock.sleep(TICK);
        long start = clock.nanos();
        if (start - due >= 0) {
          Duration least = PAUSE_PER_TRIAL.multipliedBy(own.trials());
          harmlessly(() -> refresh(own));
          Duration rest = clock.since(start).minus(own.fitting()).multipliedBy(4);
          due = start + Collections.max(List.of(least, rest)).toNanos();
        } else if (!warned) {
          harmlessly(() -> beat(own));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void refresh(LivePage own) throws InterruptedException {
    // With a wait, however short, a cluster's answer is shared with one who awaits it.
    Snapshot now = run.poll(Duration.ofNanos(1));
    synchronized (this) {
      if (page == own && now.state() == ExperimentState.RUNNING) {
        write(own, now);
      } else if (page == own) {
        start();
      }
    }
  }

  private void write(LivePage own, Snapshot now) {
    if (own.update(now) || warned) {
      edition = Math.max(edition + 1, clock.millis());
      file.write(own.render(edition, file.pulse().getFileName().toString()));
    }
    file.beat(run.name(), edition, clock.millis());
    warned = false;
  }

  private synchronized void beat(LivePage own) {
    if (page == own) {
      file.beat(run.name(), edition, clock.millis());
    }
  }

  /** A page that cannot be written gets no pulse, and so says that it is stale. */
  private void harmlessly(Step step) {
    try {
      step.take();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExperimentNotFoundException e) {
      page = null;
    } catch (RuntimeException | OutOfMemoryError e) {
      warn(e);
    }
  }

  private synchronized void warn(Throwable e) {
    if (!warned) {
      Log.warn(
          "The live report is stale, which does the search no harm. "
              + requireNonNullElse(e.getMessage(), e));
    }
    warned = true;
  }

  private interface Step {
    void take() throws InterruptedException;
  }
}
