package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Threads;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.porter.Supervisor;
import io.katib4j.tune.internal.porter.TrialLog;
import io.katib4j.tune.internal.run.Deaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The JVMs of one attempt, by rank. They end together. */
final class AttemptJvms {
  /** Workers that have met end by themselves when one does. This is for those that have not. */
  private static final long FOLLOW_SECONDS = 10;

  private static final Set<Integer> SIGNALLED = Set.of(130, ExitCodes.TERMINATED);

  private final List<Child> ranks = new CopyOnWriteArrayList<>();
  private final long startNanos = System.nanoTime();
  private final JvmAdvice advice;
  private final Path folder;

  /** Makes those of the trial that has this folder. */
  AttemptJvms(JvmAdvice advice, Path folder) {
    this.advice = advice;
    this.folder = folder;
  }

  void add(KeptJvms.Jvm jvm, TrialLog log) {
    ranks.add(new Child(jvm, log));
  }

  boolean mayHaveInherited(String failure) {
    return ranks.stream().anyMatch(child -> child.process().mayHaveInherited(failure));
  }

  /** Hands them over, after which nothing that is meant for this attempt reaches them. */
  synchronized void release(KeptJvms kept) {
    ranks.forEach(child -> kept.giveBack(child.jvm));
    ranks.clear();
  }

  synchronized void terminate(String reason) {
    ranks.forEach(child -> child.process().terminate(reason));
  }

  /** Waits until they are gone. */
  void close() {
    ranks.forEach(child -> child.process().close());
  }

  /** Waits until all have ended, and returns the failure that caused the others, or null. */
  @Nullable String await() throws IOException, InterruptedException {
    if (ranks.size() == 1) {
      return await(ranks.get(0)).failure;
    }
    BlockingQueue<End> ends = new LinkedBlockingQueue<>();
    IntStream.range(0, ranks.size())
        .forEach(rank -> Threads.daemon("katib4j-worker-watch", () -> ends.add(await(rank))));
    End cause = null;
    for (int left = ranks.size(); left > 0; left--) {
      End end = cause == null ? null : ends.poll(FOLLOW_SECONDS, SECONDS);
      if (end == null) {
        if (cause != null) {
          terminate(requireNonNull(cause.failure));
        }
        end = ends.take();
      }
      if (end.failure != null && (cause == null || (cause.followed && !end.followed))) {
        cause = end;
      }
    }
    return cause == null ? null : cause.failure;
  }

  private End await(int rank) {
    try {
      End end = await(ranks.get(rank));
      return end.failure == null ? end : new End(Deaths.ofRank(rank, end.failure), end.followed);
    } catch (Throwable e) {
      return new End("Cannot tell how rank " + rank + " ended: " + e, false);
    }
  }

  private End await(Child child) throws IOException, InterruptedException {
    FileService.Ending ending;
    try (TrialLog log = child.log) {
      ending = child.process().await();
    }
    if (ending.exit() == 0) {
      if (!child.jvm.resources().reuseJvms()) {
        advice.timed(
            NANOSECONDS.toMillis(System.nanoTime() - startNanos),
            child.process().objectiveMillis());
      } else if (!ending.reason().isEmpty()) {
        advice.notReused(ending.reason());
      }
      return new End(null, false);
    }
    if (Files.exists(child.jvm.crashFile())) {
      Files.move(
          child.jvm.crashFile(), folder.resolve("crash.log"), StandardCopyOption.REPLACE_EXISTING);
    }
    if (SIGNALLED.contains(ending.exit())) {
      // Ctrl-C reaches the driver too. Let it stop first, so that this trial runs again on resume.
      Thread.sleep(Supervisor.GRACE.toMillis());
    }
    return new End(ending.reason(), ending.exit() == ExitCodes.FOLLOWED);
  }

  private record Child(KeptJvms.Jvm jvm, TrialLog log) {
    Supervisor process() {
      return jvm.process();
    }
  }

  private record End(@Nullable String failure, boolean followed) {}
}
