package io.katib4j.tune.internal.porter;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Threads;
import io.katib4j.internal.channel.Assignment;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.trial.CheckpointPaths;
import io.katib4j.internal.trial.ExitCodes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A pod's part in one attempt. It fetches what that goes on from, and takes its checkpoints,
 * output, points, log and ending to the host, also after a crash.
 */
final class PodAttempt {
  private static final int LOG_HEAD_BYTES = FileService.LOG_BYTES - (1 << 20);
  private static final Duration TICK = Duration.ofMillis(250);
  private static final Duration HEARTBEAT = Duration.ofSeconds(2);
  private static final Duration SAMPLE = Duration.ofSeconds(10);

  /** Leaves a pod that is told to stop the time to send what it has. */
  private static final Duration GRACE = Duration.ofSeconds(30);

  /** A pod that is silent for so long may have been given up, and have a successor. */
  private static final Duration CUT_OFF = Duration.ofSeconds(20);

  final TrialLog log;
  private final Clock clock = Clock.SYSTEM;
  private final Porter pod;
  private final Assignment given;

  /** Whether a pool's driver has given it, which counts the attempts and alone has the results. */
  private final boolean driven;

  private final Path logFile;
  private final Uploads uploads;
  private final Relay relay;
  private final Object telling = new Object();
  private final List<Thread> threads = new ArrayList<>();
  private @Nullable Supervisor jvm;
  private @Nullable String stop;
  private volatile long held;
  private volatile long answeredNanos = clock.nanos();
  private volatile boolean dropped;
  private volatile boolean ended;
  private volatile boolean closing;

  /** Starts its heartbeat. */
  PodAttempt(Porter pod, Assignment given) throws IOException {
    this.pod = pod;
    this.given = given;
    this.driven = given.attempt > 0;
    this.logFile = pod.work.resolve("log");
    this.log = new TrialLog(logFile, LOG_HEAD_BYTES, System.out, System.out::println);
    this.uploads = new Uploads(pod.files, given.output);
    this.relay = new Relay(pod.host, given, pod.patience, this::restore, this::drop);
    threads.add(Threads.daemon("katib4j-log", this::sendLogMeanwhile));
  }

  /** Fetches what earlier attempts have left. */
  void restore() throws IOException {
    uploads.startFrom(given.rank, pod.downloads.state(pass(), given.output));
  }

  /** Runs the trial, in a JVM that is ready for it or else in a new one. */
  FileService.Ending run(@Nullable Supervisor ready, ProcessBuilder command)
      throws IOException, InterruptedException {
    Supervisor.Turn turn = new Supervisor.Turn(given, relay, log);
    Supervisor process;
    synchronized (this) {
      if (stop != null || dropped || pod.patience.isHurried()) {
        return stop != null
            ? new FileService.Ending(ExitCodes.FAILED, stop)
            : new FileService.Ending(
                ExitCodes.TERMINATED, "The trial was told to stop before it started.");
      }
      if (ready != null) {
        ready.assign(turn);
      }
      process = ready != null ? ready : pod.start(command, turn);
      jvm = process;
    }
    threads.add(Threads.daemon("katib4j-files", this::sendFilesMeanwhile));
    FileService.Ending ending = process.await();
    synchronized (this) {
      jvm = null;
    }
    if (!process.isReady()) {
      Porter.killAll();
    }
    return ending.exit() == 0 ? new FileService.Ending(0, pod.remarkOnGpu()) : ending;
  }

  /** Sends the files and the points, and returns the ending as it then stands. */
  FileService.Ending sendResults(FileService.Ending ending) {
    ended = true;
    if (dropped || !relay.hasBegun()) {
      return ending;
    }
    FileService.Ending result = ending;
    try {
      sendFiles(ending.exit());
    } catch (IOException e) {
      log.say(String.valueOf(e.getMessage()));
      if (ending.exit() == 0) {
        // The next attempt of a pod that is evicted stores it all.
        result =
            pod.patience.isHurried()
                ? new FileService.Ending(ExitCodes.TERMINATED, String.valueOf(e.getMessage()))
                : withoutOutput(ending, e);
      }
    }
    try {
      if (given.rank == 0) {
        pod.patience.until(
            "store the trial's points",
            patience(),
            () -> relay.deliver(Bytes.open(CheckpointPaths.spool(given.output))));
      }
    } catch (IOException e) {
      log.say(String.valueOf(e.getMessage()));
      if (driven && result.exit() == 0) {
        int exit = pod.patience.isHurried() ? ExitCodes.TERMINATED : ExitCodes.FAILED;
        result = new FileService.Ending(exit, String.valueOf(e.getMessage()));
      }
    }
    return result;
  }

  /** Sends the rest of the log and the ending, and returns the ending as it then stands. */
  FileService.Ending tell(FileService.Ending ending) throws IOException {
    closing = true;
    threads.forEach(LockSupport::unpark);
    log.close();
    try {
      pod.patience.until(
          "store the trial's log and ending",
          patience(),
          () -> {
            while (!dropped && !sendLog(ending)) {
              LockSupport.parkNanos(1_000_000);
            }
          });
      return ending;
    } catch (IOException e) {
      log.say(String.valueOf(e.getMessage()));
      // This pod has only found the others finished, so the output was with the one before it.
      return ending.exit() == 0 && !relay.hasBegun() ? withoutOutput(ending, e) : ending;
    }
  }

  /** Has the JVM exit, as the pod has been told to stop. */
  synchronized void interrupt() {
    if (jvm != null) {
      // On its way out it would act on Katib's rows, which may be its successor's by now.
      jvm.stop(!driven && clock.passed(answeredNanos, CUT_OFF) ? Duration.ZERO : GRACE);
    }
  }

  private synchronized void terminate(String reason) {
    stop = reason;
    if (jvm != null) {
      jvm.terminate(reason);
    }
  }

  /** Ends an attempt that the host has given up. */
  private synchronized void drop() {
    dropped = driven;
    if (jvm != null) {
      jvm.kill();
    }
  }

  private static FileService.Ending withoutOutput(FileService.Ending ending, IOException cause) {
    return new FileService.Ending(
        0, (ending.reason() + " " + Porter.OUTPUT_LOST + " " + cause.getMessage()).strip());
  }

  private Duration patience() {
    return driven ? HostRetries.LONG : HostRetries.SHORT;
  }

  private void sendFiles(int exit) throws IOException {
    boolean goesOn =
        exit == ExitCodes.TERMINATED
            || exit == ExitCodes.FOLLOWED
            || (exit != 0 && pod.patience.isHurried());
    int[] retried = {0};
    pod.patience.until(
        "store the trial's output",
        HostRetries.LONG,
        () -> {
          if (given.rank == 0 && retried[0]++ > 0) {
            relay.remind();
          }
          if (goesOn && uploads.hasCheckpoints()) {
            uploads.checkpoint(pass());
          } else {
            uploads.finish(pass());
          }
        });
  }

  private void sendFilesMeanwhile() {
    boolean warned = false;
    long sampled = clock.nanos();
    for (Duration pause = SAMPLE; !ended; ) {
      LockSupport.parkNanos(TICK.toNanos());
      long start = clock.nanos();
      try {
        synchronized (uploads) {
          if (ended || !relay.hasBegun()) {
            continue;
          }
          if (uploads.hasCheckpoints()) {
            uploads.checkpoint(pass());
          } else if (clock.passed(sampled, pause)) {
            sampled = start;
            uploads.sample(pass());
            // So that a large folder takes at most a fifth of the time.
            pause = SAMPLE.plus(clock.since(start).multipliedBy(5));
          }
        }
      } catch (Wire.Refusal e) {
        if (!warned) {
          warned = true;
          log.say(Porter.REFUSED + ": " + e.getMessage() + ". Training goes on.");
        }
        LockSupport.parkNanos(SAMPLE.toNanos());
      } catch (IOException | UncheckedIOException e) {
        // The host is away, or the trial has changed a file. The next round mends either.
        LockSupport.parkNanos(clock.since(start).plus(TICK).toNanos());
      }
    }
  }

  private void sendLogMeanwhile() {
    // Katib's host learns of a pod from its first call.
    for (boolean first = !driven; !closing; first = false) {
      try {
        if (first || held < logFile.toFile().length() || clock.passed(answeredNanos, HEARTBEAT)) {
          sendLog(null);
        }
      } catch (Wire.Refusal e) {
        answeredNanos = clock.nanos();
        if (driven) {
          drop();
        }
      } catch (IOException e) {
        // It is sent when the host is back.
      }
      LockSupport.parkNanos(TICK.multipliedBy(2).toNanos());
    }
  }

  /**
   * Sends what is new, and then the ending if there is one. With nothing new it shows that the pod
   * lives. Returns whether the ending is stored.
   */
  private boolean sendLog(FileService.@Nullable Ending ending) throws IOException {
    synchronized (telling) {
      while (ending != null || !closing) {
        Bytes kept = Bytes.open(logFile);
        long offset = held;
        byte[] piece = kept.read(offset, FileServiceWire.PIECE);
        boolean last = offset + piece.length >= kept.size();
        FileService.Heard heard = pod.words.tell(pass(), offset, piece, last ? ending : null);
        answeredNanos = clock.nanos();
        held = heard.held();
        if (heard.stop() != null) {
          terminate(heard.stop());
        }
        if (last && held >= offset + piece.length) {
          return heard.settled();
        }
        if (held == offset) {
          throw new IOException("it takes no more of the log");
        }
      }
      return false;
    }
  }

  private FileService.Pass pass() {
    return new FileService.Pass(given.trial, given.rank, pod.name, relay.attempt());
  }
}
