package io.katib4j.internal.channel;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What a trial's JVM says to the process that started it. Any call may come twice. */
public interface Parent {
  /**
   * Waits for an assignment, and returns null if there will be none.
   *
   * @param done how many it has had, all of which have succeeded and left nothing running
   */
  @Nullable Assignment next(int done) throws IOException;

  /** Returns whether the JVM is to exit. A signal would run no shutdown hooks on Windows. */
  boolean isToStop() throws IOException;

  /**
   * Tells how the last assignment has ended, before the JVM exits.
   *
   * @param reason why it failed; after a success, what keeps the JVM from another, or nothing
   * @param objectiveMillis how long the objective took
   */
  void ended(int exit, String reason, long objectiveMillis) throws IOException;
}
