package io.katib4j.tune.internal.local;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The children that wait for another trial. */
final class KeptJvms {
  private final Deque<ChildProcess> idle = new ArrayDeque<>();

  private boolean closed;

  /**
   * Returns one of that shape, or null if a new one must start. Those of another share are ended.
   */
  synchronized @Nullable ChildProcess take(ChildProcess.Shape shape) {
    for (ChildProcess child : List.copyOf(idle)) {
      if (!child.isReady() || child.shape.share() != shape.share()) {
        idle.remove(child);
        child.dismiss();
      } else if (child.shape.equals(shape)) {
        idle.remove(child);
        return child;
      }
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
