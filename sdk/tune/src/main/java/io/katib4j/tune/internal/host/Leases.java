package io.katib4j.tune.internal.host;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.katib4j.internal.Clock;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Bytes;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.Archive;
import io.katib4j.tune.internal.local.AttemptTracker;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.local.Launcher;
import io.katib4j.tune.internal.local.ProcessLauncher;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Supplies a driver with the workers of a pool, which Kubernetes places and replaces. An attempt
 * goes only to workers that are asking for one, and is theirs while they keep calling.
 */
public final class Leases implements Launcher, Launcher.Factory, AttemptPods {
  /** A worker that has not asked for so long may be gone. */
  private static final Duration ASKING = Duration.ofSeconds(4);

  /** Longer than a pod lives once Kubernetes has started its replacement. */
  private static final Duration OVERLAP = Duration.ofSeconds(50);

  private final Study study;
  private final DiskArchive archive;
  private final Clock clock;
  private final Duration patience;
  private final Map<String, TrialFiles> files = new ConcurrentHashMap<>();

  private final Map<String, Lease> byTrial = new HashMap<>();
  private final Map<String, Lease> byWorker = new HashMap<>();

  /** The workers with no task, the longest waiting first. */
  private final Map<String, Asking> idle = new LinkedHashMap<>();

  /** The Job's indexes that have not been sent home. Kubernetes keeps a worker in each. */
  private final Set<String> places = new HashSet<>();

  private Runnable wake = () -> {};
  private @Nullable Host host;
  private boolean over;

  private record Asking(long firstNanos, long lastNanos) {}

  /** A call that has no answer yet waits for one with that {@code patience}. */
  public Leases(Study study, DiskArchive archive, Clock clock, Duration patience) {
    this.study = study;
    this.archive = archive;
    this.clock = clock;
    this.patience = patience;
  }

  @Override
  public Launcher create(Study same, Host points) {
    host = points;
    return this;
  }

  @Override
  public boolean isRemote() {
    return true;
  }

  /** Returns what takes the trials' points, once it has a driver. */
  public Host host() {
    return requireNonNull(host);
  }

  @Override
  public synchronized boolean hasRoom(Runnable whenFree) {
    wake = whenFree;
    idle.values().removeIf(asked -> clock.passed(asked.lastNanos, ASKING));
    return idle.size() >= study.resources().workers();
  }

  @Override
  public Consumer<String> start(
      TrialRecord trial, int repeat, int attempt, int parallel, Consumer<Outcome> done)
      throws IOException {
    // The logs of all attempts are in one file, and a driver that adopts this one must find its
    // own.
    for (int rank = 0; attempt > 1 && rank < study.resources().workers(); rank++) {
      Files.writeString(
          logStart(trial, rank), Long.toString(archive.printed(trial, rank).toFile().length()));
    }
    synchronized (this) {
      Consumer<String> stop = adopt(trial, repeat, attempt, done);
      Lease lease = requireNonNull(byTrial.get(trial.name()));
      Iterator<String> waiting = idle.keySet().iterator();
      for (Lease.Holder holder : lease.ranks) {
        holder.worker = waiting.next();
        waiting.remove();
        byWorker.put(holder.worker, lease);
      }
      notifyAll();
      return stop;
    }
  }

  @Override
  public synchronized Consumer<String> adopt(
      TrialRecord trial, int repeat, int attempt, Consumer<Outcome> done) {
    Lease lease = new Lease(trial, repeat, attempt, study.resources().workers(), clock, done);
    byTrial.put(trial.name(), lease);
    return reason -> {
      synchronized (this) {
        lease.askToStop(reason);
      }
    };
  }

  @Override
  public synchronized void tend(boolean moreToCome) {
    byTrial.values().forEach(Lease::review);
    over = !moreToCome;
  }

  @Override
  public void tidy(TrialRecord trial, AttemptTracker.Sequel sequel) throws IOException {
    TrialFiles kept = files(trial);
    switch (sequel) {
      case FROM_SCRATCH -> kept.clear();
      case FROM_CHECKPOINT -> kept.prepare();
      case NONE -> {
        kept.release();
        files.remove(trial.name());
      }
    }
  }

  @Override
  public synchronized void settled(TrialRecord trial) {
    Lease lease = requireNonNull(byTrial.remove(trial.name()));
    lease.ranks.forEach(each -> byWorker.remove(each.worker, lease));
    over = false;
    notifyAll();
  }

  /** Sends workers home only if nothing is left undone, since a driver that has failed restarts. */
  @Override
  public void close() {}

  /** Tells every worker that asks from now on that the search is over. */
  public synchronized void dismiss() {
    over = true;
    notifyAll();
  }

  @Override
  public synchronized FileService.Turn next(String worker) throws IOException {
    if (!byWorker.containsKey(worker)) {
      places.add(place(worker));
      if (places.size() > (long) study.budget().parallelTrials() * study.resources().workers()) {
        // The budget has been lowered. Shrinking the Job would have ended running trials.
        places.remove(place(worker));
        idle.remove(worker);
        return new FileService.Turn(null, true);
      }
      Asking before = idle.get(worker);
      idle.put(
          worker, new Asking(before == null ? clock.nanos() : before.firstNanos, clock.nanos()));
      if (before == null) {
        wake.run();
      }
    }
    await(() -> isSpare(worker) || task(worker) != null);
    boolean spare = isSpare(worker);
    if (spare) {
      idle.remove(worker);
    }
    return new FileService.Turn(task(worker), spare);
  }

  /**
   * Kubernetes replaces a worker that is lost, but not one that has been sent home. So one stays
   * until all who hold a task have shown that it is not their replacement.
   */
  private boolean isSpare(String worker) {
    Asking asking = idle.get(worker);
    return over
        && asking != null
        && byTrial.values().stream()
            .flatMap(lease -> lease.ranks.stream())
            .allMatch(
                each ->
                    each.worker != null && each.heardNanos - asking.firstNanos > OVERLAP.toNanos());
  }

  /** A pod's name is its Job's, its index, and a random end. */
  private static String place(String worker) {
    return worker.substring(0, worker.lastIndexOf('-') + 1);
  }

  private FileService.@Nullable Task task(String worker) {
    Lease lease = byWorker.get(worker);
    for (int rank = 0; lease != null && !lease.delivered && rank < lease.ranks.size(); rank++) {
      Lease.Holder holder = lease.ranks.get(rank);
      if (worker.equals(holder.worker) && holder.ending == null) {
        return new FileService.Task(
            lease.trial.name(),
            rank,
            lease.attempt,
            lease.repeat,
            (study.budget().maxTrials() - lease.trial.number()) / study.budget().parallelTrials(),
            ProcessLauncher.arguments(study, lease.trial));
      }
    }
    return null;
  }

  @Override
  public TrialFiles files(FileService.Pass pass) throws IOException {
    return files(open(pass).trial);
  }

  @Override
  public Path points(FileService.Pass pass) throws IOException {
    return archive.file(open(pass).trial, Archive.Source.OWN);
  }

  @Override
  public FileService.Heard tell(
      FileService.Pass pass, long offset, byte[] bytes, FileService.@Nullable Ending ending)
      throws IOException {
    long end = offset + bytes.length;
    Lease lease = ending == null ? open(pass) : find(pass);
    if (lease == null) {
      // It has been stored already, or given up.
      return new FileService.Heard(end, null, true);
    }
    Lease.Holder holder = lease.ranks.get(pass.rank());
    long held = bytes.length == 0 && offset == 0 ? 0 : append(lease, pass.rank(), offset, bytes);
    synchronized (this) {
      if (ending != null && held >= end) {
        holder.ending = ending;
        lease.review();
        await(() -> !lease.equals(byTrial.get(pass.trial())));
      }
      return new FileService.Heard(held, lease.order(), !lease.equals(byTrial.get(pass.trial())));
    }
  }

  /** Adds what is new of a piece of a log, and returns how much of this attempt's log there is. */
  private long append(Lease lease, int rank, long offset, byte[] bytes) {
    long end = offset + bytes.length;
    synchronized (lease) {
      try {
        Bytes log = Bytes.open(archive.printed(lease.trial, rank));
        long held =
            log.size()
                - (lease.attempt == 1
                    ? 0
                    : Long.parseLong(Files.readString(logStart(lease.trial, rank))));
        if (held >= offset && held < end && end <= FileService.LOG_BYTES) {
          log.append(bytes, (int) (held - offset), (int) (end - held));
          log.store();
        }
        return held < offset && end <= FileService.LOG_BYTES ? held : end;
      } catch (IOException | NumberFormatException e) {
        // A log that the claim has no room for must not keep the result from it.
        return end;
      }
    }
  }

  private Path logStart(TrialRecord trial, int rank) {
    return archive.folder(trial).resolve("log-" + rank + ".start");
  }

  private TrialFiles files(TrialRecord trial) {
    return files.computeIfAbsent(
        trial.name(), name -> new TrialFiles(archive.folder(trial), "output"));
  }

  private synchronized Lease open(FileService.Pass pass) throws IOException {
    Lease lease = find(pass);
    if (lease == null || lease.delivered) {
      throw new Wire.Refusal("the trial has been given to another worker");
    }
    return lease;
  }

  /** Returns the caller's lease, and renews it; or null if it has none. */
  private synchronized @Nullable Lease find(FileService.Pass pass) {
    Lease lease = byTrial.get(pass.trial());
    if (lease == null
        || !pass.attempt().equals(Integer.toString(lease.attempt))
        || pass.rank() < 0
        || pass.rank() >= lease.ranks.size()) {
      return null;
    }
    Lease.Holder holder = lease.ranks.get(pass.rank());
    if (holder.worker == null) {
      holder.worker = pass.pod();
      byWorker.put(pass.pod(), lease);
      places.add(place(pass.pod()));
    }
    if (holder.ending == null) {
      holder.heardNanos = clock.nanos();
    }
    return pass.pod().equals(holder.worker) ? lease : null;
  }

  private void await(BooleanSupplier answered) throws InterruptedIOException {
    long until = System.nanoTime() + patience.toNanos();
    try {
      while (!answered.getAsBoolean() && until - System.nanoTime() > 0) {
        NANOSECONDS.timedWait(this, until - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }
}
