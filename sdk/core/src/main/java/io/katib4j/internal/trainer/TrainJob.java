package io.katib4j.internal.trainer;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Settings;
import io.katib4j.internal.Threads;
import io.katib4j.internal.program.EnvironmentParameters;
import io.katib4j.proto.Observation;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The thread that keeps a TrainJob's status, and those who wait for it. An update replaces the
 * whole status, so all reporters of a process share one. It looks their values up, so that a
 * reporting call does no more work than elsewhere.
 */
public final class TrainJob {

  /** A status is not worth holding a trial up for as long as its result is, unless it is that. */
  private static final long LONGEST_WAIT_NANOS = SECONDS.toNanos(10);

  private static final long LOOK_NANOS = MILLISECONDS.toNanos(250);
  private static final Map<String, TrainJob> BY_URL = new ConcurrentHashMap<>();

  private final Clock clock = Clock.SYSTEM;
  private final boolean isResult = EnvironmentParameters.isOptimizationJob(System.getenv());
  private final String action;
  private final Updates updates;
  private final Set<Source> sources = new LinkedHashSet<>();
  private final AtomicReference<@Nullable Progress> progress = new AtomicReference<>();
  private final Set<Wait> waits = new LinkedHashSet<>();
  private boolean running;
  private boolean woken;
  private boolean warned;

  /** Whether a wait has been in vain since the last update that arrived. */
  private boolean down;

  private @Nullable String failure;

  /** A reporter. */
  public interface Source {
    /** Returns the last value of each metric that has been reported since the last call. */
    List<Observation> takeLatest();

    boolean isClosed();

    /** Returns whether it is being closed, or the process exits. */
    boolean isEnding();
  }

  TrainJob(String url, Endpoint endpoint) {
    this.action = "Cannot update the TrainJob's status at " + url + ": ";
    this.updates = new Updates(endpoint, clock::nanos, Log::warn);
  }

  /** Returns the job that this process is in, whose address is {@code url}. */
  public static TrainJob at(String url) {
    return BY_URL.computeIfAbsent(url, key -> new TrainJob(url, endpoint(url)));
  }

  /** Follows a reporter until it is closed. */
  public synchronized void follow(Source source) {
    sources.add(source);
    if (!running) {
      Threads.daemon("katib4j-trainer", this::run);
      running = true;
    }
  }

  public void progress(long done, long total) {
    long now = clock.nanos();
    progress.updateAndGet(
        last -> last == null ? new Progress(done, total, now) : last.next(done, total, now));
  }

  /**
   * Starts to send all that has been reported.
   *
   * @param last whether it is the reporter's last chance. Otherwise a server that is known to be
   *     down is not waited for.
   */
  public synchronized Wait hurry(Source source, long timeoutNanos, boolean last) {
    follow(source);
    long patience = isResult && last ? timeoutNanos : Math.min(timeoutNanos, LONGEST_WAIT_NANOS);
    Wait wait = new Wait(clock.nanos() + patience, last);
    if (last || !down) {
      waits.add(wait);
      woken = true;
      notifyAll();
    }
    return wait;
  }

  private void run() {
    try {
      do {
        step();
      } while (rest());
    } catch (RuntimeException | Error e) {
      synchronized (this) {
        // The next flush starts another thread.
        running = false;
        failure = e + ".";
      }
      Log.warn(action + e + ". The next flush tries again.");
    }
  }

  private void step() {
    List<Wait> served;
    List<Observation> values = new ArrayList<>();
    List<Source> followed;
    synchronized (this) {
      served = new ArrayList<>(waits);
      followed = new ArrayList<>(sources);
      sources.removeIf(Source::isClosed);
    }
    updates.setProvisional(isResult && !followed.stream().allMatch(Source::isEnding));
    followed.forEach(source -> values.addAll(source.takeLatest()));
    updates.take(values, progress.get());
    if (served.stream().anyMatch(wait -> wait.last)) {
      updates.repeatRefused();
    }
    boolean settled = updates.send(!served.isEmpty());
    String warning = settle(served, settled);
    if (warning != null) {
      Log.warn(warning);
    }
  }

  /** Returns a warning, once for each outage that nobody waits on. */
  private synchronized @Nullable String settle(List<Wait> served, boolean settled) {
    failure = updates.failure();
    if (settled) {
      served.forEach(waits::remove);
      notifyAll();
    }
    if (failure == null) {
      warned = false;
      down &= !settled;
    } else if (updates.isFailing() && !warned && served.isEmpty()) {
      warned = true;
      return action + failure + " Training goes on.";
    }
    return null;
  }

  /** Waits for the next look, and returns false if nobody needs one. */
  private synchronized boolean rest() {
    running = !sources.isEmpty() || !waits.isEmpty();
    if (running && !woken) {
      clock.pause(this, LOOK_NANOS);
    }
    woken = false;
    return running;
  }

  /** One flush's wait for its update. */
  public final class Wait {
    private final long deadlineNanos;
    private final boolean last;

    private Wait(long deadlineNanos, boolean last) {
      this.deadlineNanos = deadlineNanos;
      this.last = last;
    }

    /** Waits, and returns a warning if the update has not arrived and that is news. */
    public @Nullable String end() {
      synchronized (TrainJob.this) {
        boolean interrupted = false;
        while (waits.contains(this)
            && deadlineNanos - clock.nanos() > 0
            && (last || !interrupted)) {
          interrupted |= !clock.pause(TrainJob.this, deadlineNanos - clock.nanos());
        }
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
        boolean arrived = !waits.remove(this) && failure == null;
        if (arrived || (!last && (down || interrupted))) {
          return null;
        }
        down = true;
        warned = true;
        return action
            + requireNonNullElse(failure, "it has not answered in time. Check that Trainer runs.")
            + (last ? loss() : " Until an update arrives, flush does not wait for it.");
      }
    }
  }

  private String loss() {
    return isResult
        ? " The OptimizationJob lacks this trial's last values, so it fails. They are in this log."
        : " The status lacks the last values, which Katib or standard output gets as usual.";
  }

  private static Endpoint endpoint(String url) {
    if (ModuleLayer.boot().findModule("java.net.http").isEmpty()) {
      return json -> {
        throw new Endpoint.Failure(
            "this Java lacks the module java.net.http. Add it, with --add-modules or in"
                + " module-info.java.",
            false);
      };
    }
    return new StatusServer(url, Settings.get(StatusServer.CA), Settings.get(StatusServer.TOKEN));
  }
}
