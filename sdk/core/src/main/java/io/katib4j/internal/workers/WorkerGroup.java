package io.katib4j.internal.workers;

import io.katib4j.KatibException;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One worker's tie to the others of its trial. Each keeps a connection to rank 0, whose loss is how
 * all learn of a death.
 */
public interface WorkerGroup extends AutoCloseable {
  int rank();

  /** Returns each worker's host and a port that is free for it to listen on, by rank. */
  List<String> peers();

  /** Returns the answer that rank 0 gave to its call of the same ordinal. Only it asks the rule. */
  boolean agree(BooleanSupplier rule);

  /**
   * Tells how this worker's objective ended, and waits until all have. If any failed, each is told
   * through its {@link ExitCodes.Ending} first.
   *
   * @return why the trial failed, or null if it did not
   */
  @Nullable String finish(@Nullable String failure);

  /** Returns a sentence on the {@link UnfinishedWorkers}, after a space; or nothing. */
  default String describeUnfinished() {
    return "";
  }

  /** Leaves, which the others take for a death. */
  @Override
  void close();

  /** Returns the group of a trial with one worker, on this host. */
  static WorkerGroup alone(String host) {
    return new WorkerGroup() {
      private @Nullable List<String> peers;

      @Override
      public int rank() {
        return 0;
      }

      @Override
      public synchronized List<String> peers() {
        if (peers == null) {
          try (ServerSocket reserved = Link.listen(host)) {
            peers = List.of(Link.address(reserved));
          } catch (IOException e) {
            throw new KatibException("Cannot find a free port on " + host + ": " + e, e);
          }
        }
        return peers;
      }

      @Override
      public boolean agree(BooleanSupplier rule) {
        return rule.getAsBoolean();
      }

      @Override
      public @Nullable String finish(@Nullable String failure) {
        return failure;
      }

      @Override
      public void close() {}
    };
  }
}
