package io.katib4j.dl4j;

import io.katib4j.KatibException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * ParallelWrapper's threads. The first trains the user's own model, and the others copies that they
 * free when they end. Each also clears its model then, just after {@code fit} has returned.
 */
final class Workers {
  private static final long WAIT_MILLIS = 30_000;

  private final Set<Thread> threads = new HashSet<>();
  private long firstId = Long.MAX_VALUE;

  static boolean isCurrent() {
    return Thread.currentThread().getName().startsWith("ParallelWrapper");
  }

  /** Notes the calling worker, and returns whether it is the first. */
  synchronized boolean join() {
    Thread thread = Thread.currentThread();
    if (threads.add(thread)) {
      threads.removeIf(each -> !each.isAlive());
      firstId = Math.min(firstId, thread.getId());
      return firstId == thread.getId();
    }
    return false;
  }

  /** Waits until the model is the caller's alone. */
  void awaitEnd() {
    List<Thread> ending;
    synchronized (this) {
      ending = List.copyOf(threads);
      threads.clear();
      firstId = Long.MAX_VALUE;
    }
    try {
      for (Thread thread : ending) {
        thread.join(WAIT_MILLIS);
        if (thread.isAlive()) {
          throw new KatibException(
              "Cannot measure the model while ParallelWrapper trains it. Wait until fit has"
                  + " returned, or close the wrapper.");
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new KatibException("The wait for ParallelWrapper's threads was interrupted.", e);
    }
  }
}
