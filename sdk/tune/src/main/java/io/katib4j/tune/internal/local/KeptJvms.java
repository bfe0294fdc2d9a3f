package io.katib4j.tune.internal.local;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The children that wait for another trial. */
final class KeptJvms {
  private final Deque<ChildProcess> idle = new ArrayDeque<>();

  private boolean closed;

  /**
   * Returns one, or null if a new one must start.
   *
   * @param among how many JVMs share the machine; those that were sized for another count are ended
   */
  synchronized @Nullable ChildProcess take(int among) {

    for (ChildProcess child = idle.poll(); child != null; child = idle.poll()) {
      if (child.isReady() && child.share == among) {
        return child;
      }
      child.dismiss();
    }
    return null;
  }

  synchronized void giveBack(ChildProcess child) {
    if (!closed && child.isReady()) {
      idle.push(child);
    } else {
      child.dismiss();
    }
  }

  /** Ends one that waits, to make room for a new one. */
  synchronized void makeRoom() {
    Optional.ofNullable(idle.pollLast()).ifPresent(ChildProcess::dismiss);
  }

  synchronized void close() {
    closed = true;
    idle.forEach(ChildProcess::endInput);
    idle.forEach(ChildProcess::dismiss);
    idle.clear();
  }
}
