package io.katib4j.internal.workers;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Log;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The wait for the other workers, which lasts as long as they train and so says what it is for. */
final class WaitForWorkers {
  static final long REMINDER_SECONDS = 60;

  private WaitForWorkers() {}

  /** Returns the failure, or null for an empty verdict. */
  static @Nullable String await(Future<String> verdict, Supplier<String> reminder) {
    while (true) {
      try {
        String failure = verdict.get(REMINDER_SECONDS, SECONDS);
        return failure.isEmpty() ? null : failure;
      } catch (TimeoutException e) {
        Log.alert(reminder.get());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return "The wait for the other workers was interrupted.";
      } catch (ExecutionException e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
