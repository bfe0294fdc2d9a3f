package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Threads;
import io.katib4j.tune.internal.run.Deaths;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The JVMs of one attempt, by rank. They end together. */
final class Children {
  /** Workers that have met end by themselves when one does. This is for those that have not. */
  private static final long FOLLOW_SECONDS = 10;

  private final List<ChildProcess> ranks = new CopyOnWriteArrayList<>();

  void add(ChildProcess child) {
    ranks.add(child);
  }

  /** Returns whether any of them ran other trials before. */
  boolean wereUsed() {
    return ranks.stream().anyMatch(ChildProcess::wasUsed);
  }

  /** Hands them over, after which nothing that is meant for this attempt reaches them. */
  synchronized void release(KeptJvms kept) {
    ranks.forEach(kept::giveBack);
    ranks.clear();
  }

  synchronized void terminate(String reason) {
    ranks.forEach(child -> child.terminate(reason));
  }

  /** Kills those that have not exited by that time of {@link System#nanoTime}. */
  void killAt(long nanos) {
    for (ChildProcess child : ranks) {
      child.awaitExit(nanos);
      child.kill();
    }
  }

  /** Waits until all have ended, and returns the failure that caused the others, or null. */
  @Nullable String await() throws IOException, InterruptedException {
    if (ranks.size() == 1) {
      return ranks.get(0).await();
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
    ChildProcess child = ranks.get(rank);
    try {
      String failure = child.await();
      return new End(failure == null ? null : Deaths.ofRank(rank, failure), child.followed());
    } catch (Throwable e) {
      return new End("Cannot tell how rank " + rank + " ended: " + e, false);
    }
  }

  private record End(@Nullable String failure, boolean followed) {}
}
