package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Threads;
import io.katib4j.tune.internal.run.Deaths;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One trial's JVM: its output, its end, and the reason for it. */
final class ChildProcess {
  private static final long GRACE_SECONDS = 3;

  private final Process process;
  private final TrialLog log;
  private final long outputLimit;
  private final Path outcomeFile;
  private final Set<ProcessHandle> descendants = ConcurrentHashMap.newKeySet();
  private volatile @Nullable String killedBecause;
  private volatile long killedNanos;

  ChildProcess(ProcessBuilder command, Path logFile, long outputLimit, Path outcomeFile)
      throws IOException {
    this.log = new TrialLog(logFile);
    this.outputLimit = outputLimit;
    this.outcomeFile = outcomeFile;
    try {
      this.process = command.start();
    } catch (IOException e) {
      log.close();
      throw e;
    }
    process.getOutputStream().close();
  }

  /** Calls {@code done} with the failure, or with null, once the process has ended. */
  void watch(Consumer<@Nullable String> done) {
    Thread pump = Threads.daemon("katib4j-trial-log", this::pump);
    Threads.daemon("katib4j-trial-watch", () -> done.accept(awaitVerdict(pump)));
  }

  /** Asks the JVM to exit, which flushes its metrics, and kills it if it has not soon after. */
  synchronized void terminate(String reason) {
    if (killedBecause == null) {
      killedNanos = System.nanoTime();
      killedBecause = reason;
      process.descendants().forEach(descendants::add);
      // Through the handle, since Process.destroy would also close the output pipe.
      process.toHandle().destroy();
    }
  }

  /** Kills the JVM and what it started, and waits until it is gone. */
  void kill() {
    process.descendants().forEach(descendants::add);
    process.toHandle().destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    try {
      process.waitFor(10, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private @Nullable String awaitVerdict(Thread pump) {
    try {
      while (!process.waitFor(1, SECONDS)) {
        // Once the JVM is dead its children have a new parent, so they are noted while it lives.
        descendants.removeIf(each -> !each.isAlive());
        process.descendants().forEach(descendants::add);
        if (killedBecause != null
            && System.nanoTime() - killedNanos > SECONDS.toNanos(GRACE_SECONDS)) {
          kill();
        }
      }
      descendants.forEach(ProcessHandle::destroyForcibly);
      pump.join(SECONDS.toMillis(GRACE_SECONDS));
      log.close();
      String outcome =
          Files.exists(outcomeFile) ? new String(Files.readAllBytes(outcomeFile), UTF_8) : null;
      Files.deleteIfExists(outcomeFile);
      if (killedBecause != null) {
        return killedBecause;
      }
      if (process.exitValue() == 130 || process.exitValue() == 143) {
        // Ctrl-C reaches the driver too. Let it stop first, so that this trial runs again on
        // resume.
        SECONDS.sleep(GRACE_SECONDS);
      }
      if (outcome != null && !outcome.isEmpty()) {
        return outcome;
      }
      return outcome != null && process.exitValue() == 0
          ? null
          : Deaths.explain(process.exitValue(), log.tail());
    } catch (IOException | InterruptedException | RuntimeException e) {
      kill();
      return "Cannot tell how the trial ended: " + e;
    }
  }

  private void pump() {
    byte[] buffer = new byte[1 << 16];
    long total = 0;
    try (InputStream output = process.getInputStream()) {
      for (int count = output.read(buffer); count >= 0; count = output.read(buffer)) {
        log.append(buffer, count);
        total += count;
        if (total > outputLimit) {
          terminate(
              "The trial flooded its output: it printed more than "
                  + (outputLimit >> 20)
                  + " MiB. Print less, or raise KATIB4J_MAX_OUTPUT_MIB.");
        }
      }
    } catch (IOException e) {
      terminate("Cannot read the trial's output: " + e);
    }
  }
}
