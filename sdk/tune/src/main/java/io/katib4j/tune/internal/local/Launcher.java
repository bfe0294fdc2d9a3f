package io.katib4j.tune.internal.local;

import io.katib4j.Objective;
import io.katib4j.internal.channel.Host;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts attempts at trials, for one stretch of an experiment's running. */
public interface Launcher extends AutoCloseable {
  /**
   * Starts an attempt, and returns what ends it early with a given reason.
   *
   * @param repeat how many trials of its point came before
   * @param attempt which one this is, from 1
   * @param parallel how many trials share the machine
   * @param done called once, from any thread, when the attempt has ended; it never throws
   */
  Consumer<String> start(
      TrialRecord trial, int repeat, int attempt, int parallel, Consumer<Outcome> done)
      throws IOException;

  /**
   * Takes over an attempt that an earlier driver started. Only one that {@link Factory#isRemote} is
   * asked.
   */
  default Consumer<String> adopt(TrialRecord trial, int repeat, int attempt, Consumer<Outcome> done)
      throws IOException {
    throw new UnsupportedOperationException("These trials end with their driver");
  }

  /**
   * Returns whether workers are free for another attempt. If not, {@code wake} runs once they are.
   */
  default boolean hasRoom(Runnable wake) {
    return true;
  }

  /**
   * Is called at least once a second, when the driver has done all that it can.
   *
   * @param moreToCome whether an attempt may start even if all that run succeed
   */
  default void tend(boolean moreToCome) {}

  /** Does as {@link AttemptTracker.Tidy}. */
  default void tidy(TrialRecord trial, AttemptTracker.Sequel sequel) throws IOException {}

  /** Hears that the outcome of a trial's attempt is stored. */
  default void settled(TrialRecord trial) {}

  /** Has a running trial's host catch up with it, where that takes no wait. */
  default void catchUp(TrialRecord trial) {}

  /**
   * Returns the latest value of a running trial's metric that has not come over the channel, or
   * null.
   */
  default @Nullable Double latest(TrialRecord trial, String metric) {
    return null;
  }

  /** Returns the trials whose attempts have been cut short and still run. Each takes a place. */
  default Set<String> abandoned() {
    return Set.of();
  }

  /** Throws if waiting longer for those is of no use. It is asked while nothing else can run. */
  default void requireHope() throws IOException {}

  /** Returns advice for the person who waits. */
  default List<String> notes() {
    return List.of();
  }

  /** Ends every attempt, and waits for child processes to be gone. */
  @Override
  void close();

  /**
   * How an attempt ended.
   *
   * @param inherited whether the failure may be the doing of earlier trials in the same JVM
   * @param interrupted whether it is no fault of the trial's, as an eviction is not
   * @param remark what to add to the trial's message
   */
  record Outcome(@Nullable String failure, boolean inherited, boolean interrupted, String remark) {
    public Outcome(@Nullable String failure, boolean inherited) {
      this(failure, inherited, false, "");
    }
  }

  /** Makes the launcher for one stretch of running. */
  interface Factory {
    Launcher create(Study study, Host host) throws IOException;

    /** Returns whether its attempts outlive their driver. */
    default boolean isRemote() {
      return false;
    }

    /** Takes the objective, if that is not stored. */
    default void use(Objective objective) {
      throw Run.hasItsCode();
    }
  }

  /**
   * Hands over an outcome whatever is thrown. It is made beforehand, as the heap may be full by
   * then.
   */
  final class Handover {
    private final Outcome lost = failed("an error, such as a full heap");
    private final Consumer<Outcome> done;

    Handover(Consumer<Outcome> done) {
      this.done = done;
    }

    void deliver(Callable<Outcome> work) {
      Outcome outcome = lost;
      try {
        outcome = work.call();
      } catch (Throwable e) {
        outcome = failed(e.toString());
      } finally {
        done.accept(outcome);
      }
    }

    private static Outcome failed(String cause) {
      return new Outcome(
          "Cannot tell how the trial ended: the JVM that called tune() met "
              + cause
              + ". Check that JVM's memory and class path.",
          false);
    }
  }
}
