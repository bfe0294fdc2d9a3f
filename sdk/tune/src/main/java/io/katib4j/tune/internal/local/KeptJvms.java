package io.katib4j.tune.internal.local;

import io.katib4j.tune.internal.porter.Supervisor;
import io.katib4j.tune.internal.spec.Resources;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The children that wait for another trial. */
final class KeptJvms {
  private final Deque<Jvm> idle = new ArrayDeque<>();
  private boolean closed;

  /** Returns one that fits, or null if a new one must start. Those of another share are ended. */
  synchronized @Nullable Jvm take(int share, Resources resources) {
    for (Jvm jvm : List.copyOf(idle)) {
      if (!jvm.process.isReady() || jvm.share != share) {
        idle.remove(jvm);
        jvm.process.close();
      } else if (jvm.resources.equals(resources)) {
        idle.remove(jvm);
        return jvm;
      }
    }
    return null;
  }

  synchronized void giveBack(Jvm jvm) {
    if (!closed && jvm.process.isReady()) {
      idle.push(jvm);
    } else {
      jvm.process.close();
    }
  }

  /** Ends one that waits, to make room for a new one. */
  synchronized void makeRoom() {
    Optional.ofNullable(idle.pollLast()).ifPresent(jvm -> jvm.process.close());
  }

  synchronized void close() {
    closed = true;
    idle.forEach(jvm -> jvm.process.dismiss());
    idle.forEach(jvm -> jvm.process.close());
    idle.clear();
  }

  /**
   * A JVM, and all that it was started with that can differ from trial to trial.
   *
   * @param share how many JVMs it was sized to share the machine with
   */
  record Jvm(Supervisor process, int share, Resources resources, Path crashFile) {}
}
