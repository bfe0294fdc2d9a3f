package io.katib4j.internal.trial;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the processes that a trial started, even those whose parent has died. */
public final class ChildProcesses {
  /** Has a value for each JVM, which all its processes inherit. It is the key of its calls. */
  public static final String MARK_VARIABLE = "KATIB4J_ATTEMPT";

  private static final int ROUNDS = 20;

  private ChildProcesses() {}

  /** Returns when a process started, or the earliest time if that is unknown. */
  public static Instant start(ProcessHandle process) {
    return process.info().startInstant().orElse(Instant.MIN);
  }

  /** Returns whether a process that this one has started, or one of theirs, still runs. */
  static boolean exist() {
    ProcessHandle self = ProcessHandle.current();
    return self.descendants().findAny().isPresent()
        || !marked(System.getenv(MARK_VARIABLE), start(self)).isEmpty();
  }

  /** Asks a process and all that it started to end, and kills those that outlast the grace. */
  public static void end(Process process, String mark, Instant since, long graceMillis) {
    Set<ProcessHandle> all = new LinkedHashSet<>(List.of(process.toHandle()));
    process.descendants().forEach(all::add);
    all.addAll(marked(mark, since));
    all.forEach(ProcessHandle::destroy);
    boolean interrupted = false;
    long start = System.nanoTime();
    // One that has ended, but that nobody has reaped, is alive and has no command.
    while (System.nanoTime() - start < MILLISECONDS.toNanos(graceMillis)
        && (process.isAlive()
            || all.stream()
                .anyMatch(each -> each.isAlive() && each.info().command().isPresent()))) {
      interrupted |= Thread.interrupted();
      LockSupport.parkNanos(MILLISECONDS.toNanos(10));
    }
    all.forEach(ProcessHandle::destroyForcibly);
    killMarked(mark, since);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Kills the other processes that started since then and carry the mark. Only Linux shows marks.
   */
  public static void killMarked(String mark, Instant since) {

    // One may start another while it is being killed.
    for (int i = 0; i < ROUNDS; i++) {
      List<ProcessHandle> marked = marked(mark, since);
      if (marked.isEmpty()) {
        return;
      }
      marked.forEach(ProcessHandle::destroyForcibly);
      LockSupport.parkNanos(MILLISECONDS.toNanos(10));
    }
  }

  private static List<ProcessHandle> marked(@Nullable String mark, Instant since) {
    if (mark == null || !Files.exists(Path.of("/proc/self/environ"))) {
      return List.of();
    }
    return ProcessHandle.allProcesses()
        .filter(
            each ->
                !each.equals(ProcessHandle.current())
                    && !start(each).isBefore(since)
                    && carries(each, mark))
        .collect(Collectors.toList());
  }

  private static boolean carries(ProcessHandle process, String mark) {
    try (InputStream in = new FileInputStream("/proc/" + process.pid() + "/environ")) {
      return new String(in.readAllBytes(), UTF_8).contains(MARK_VARIABLE + "=" + mark + "\0");
    } catch (IOException e) {
      return false;
    }
  }
}
