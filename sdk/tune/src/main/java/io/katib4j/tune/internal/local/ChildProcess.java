package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Threads;
import io.katib4j.internal.trial.Offspring;
import io.katib4j.tune.internal.run.Deaths;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One trial's JVM: its output, its end, and the reason for it. */
final class ChildProcess {
  private static final long GRACE_SECONDS = 3;

  private final Process process;
  private final TrialLog log;
  private final long outputLimit;
  private final Path outcomeFile;
  private final Path idsFile;
  private final String mark = UUID.randomUUID().toString();
  private final Instant started;
  private final Set<ProcessHandle> descendants = ConcurrentHashMap.newKeySet();
  private volatile @Nullable String killedBecause;
  private volatile long killedNanos;

  ChildProcess(ProcessBuilder command, Path logFile, long outputLimit, Path outcomeFile)
      throws IOException {
    this.log = new TrialLog(logFile);
    this.outputLimit = outputLimit;
    this.outcomeFile = outcomeFile;
    this.idsFile = Path.of(outcomeFile + Offspring.LIST_SUFFIX);
    Files.deleteIfExists(idsFile);
    command.environment().put(Offspring.MARK_VARIABLE, mark);
    try {
      this.process = command.start();
    } catch (IOException e) {
      log.close();
      throw e;
    }
    this.started = Offspring.start(process.toHandle());
    process.getOutputStream().close();
  }

  /** Waits for the process to end, and returns the failure or null. It leaves nothing running. */
  @Nullable String await() throws IOException, InterruptedException {
    try {
      return awaitVerdict(Threads.daemon("katib4j-trial-log", this::pump));
    } finally {
      if (process.isAlive()) {
        kill();
      }
    }
  }

  /** Returns the status of a JVM that has ended. */
  int exitCode() {
    return process.exitValue();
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
    Offspring.killMarked(mark, started);
  }

  private void killOffspring() throws IOException {
    descendants.forEach(ProcessHandle::destroyForcibly);
    Offspring.killMarked(mark, started);
    if (Files.exists(idsFile)) {
      String ids = Files.readString(idsFile);
      // A last line with no end may be half an id.
      ids.substring(0, ids.lastIndexOf('\n') + 1)
          .lines()
          .flatMap(id -> ProcessHandle.of(Long.parseLong(id)).stream())
          .filter(each -> !Offspring.start(each).isBefore(started))
          .forEach(ProcessHandle::destroyForcibly);
      Files.delete(idsFile);
    }
  }

  private @Nullable String awaitVerdict(Thread pump) throws IOException, InterruptedException {
    while (!process.waitFor(1, SECONDS)) {
      // Once the JVM is dead its children have a new parent, so they are noted while it lives.
      descendants.removeIf(each -> !each.isAlive());
      process.descendants().forEach(descendants::add);
      if (killedBecause != null
          && System.nanoTime() - killedNanos > SECONDS.toNanos(GRACE_SECONDS)) {
        kill();
      }
    }
    killOffspring();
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
  }

  private void pump() {
    long total = 0;
    try (InputStream output = process.getInputStream()) {
      byte[] buffer = new byte[1 << 16];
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
    } catch (IOException | RuntimeException | Error e) {
      terminate("Cannot read the trial's output: " + e);
    }
  }
}
