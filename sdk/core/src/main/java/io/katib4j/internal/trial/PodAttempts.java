package io.katib4j.internal.trial;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.report.KatibRows;
import io.katib4j.internal.report.Reporters;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * Counts a trial's attempts on a cluster, where no driver does, and clears away what the last one
 * left. Katib would merge their rows, so nothing may be sent before {@link #begin} has passed.
 *
 * <p>Each attempt leaves a row {@code attempt-TRIAL} under the experiment's key, with the value
 * {@code FAILURES CRASHED ID}.
 */
public final class PodAttempts {
  /** How often a trial may start again for no fault of its own. */
  public static final int MOST_RESTARTS = 20;

  /** Stands for the failures of a Job that does not count them for its pods. */
  static final int UNKNOWN = -1;

  private static final Duration DEADLINE = Duration.ofSeconds(20);

  private final String key;
  private final String trial;
  private final Address address;
  private final Path output;
  private final boolean hadOutput;
  private final int retries;
  private final Exits.Ending ending;
  private final String id = Long.toHexString(ThreadLocalRandom.current().nextLong());
  private volatile int failures;
  private volatile int number;

  PodAttempts(
      String key, String trial, Address address, Path output, int retries, Exits.Ending ending) {
    this.key = key;
    this.trial = trial;
    this.address = address;
    this.output = output;
    this.hadOutput = Files.exists(output);
    this.retries = retries;
    this.ending = ending;
  }

  /** Sets how many of the trial's pods have failed so far, by the count of their Job. */
  void afterFailures(int count) {
    failures = count;
  }

  /** Returns the output folder, once it is sure not to be cleared any more. */
  Path output() {
    if (hadOutput) {
      number();
    }
    return output;
  }

  /** Returns this attempt's number, and waits for the DB manager as long as a flush would. */
  int number() {
    long start = System.nanoTime();
    while (true) {
      try {
        begin();
        return number;
      } catch (DbManagerException e) {
        if (System.nanoTime() - start > Reporters.configuredFlushTimeout().toNanos()) {
          throw new KatibException(
              "Cannot tell which attempt of the trial this is: the DB manager at "
                  + address
                  + " gave "
                  + e.getMessage()
                  + ". Check that it runs, and that this pod may reach it.",
              e);
        }
        LockSupport.parkNanos(SECONDS.toNanos(1));
      }
    }
  }

  /** Makes this the trial's attempt. It may be called again after a failure. */
  synchronized void begin() throws DbManagerException {
    if (number > 0) {
      return;
    }
    try (DbManagerClient client = DbManagerClient.connect(address.host(), address.port())) {
      String name = "attempt-" + trial;
      List<String[]> earlier =
          client.get(key, name, DEADLINE).stream()
              .map(row -> row.value().split(" ", 3))
              .filter(parts -> !parts[2].equals(id))
              .collect(Collectors.toList());
      boolean crashed =
          failures == UNKNOWN
              ? !earlier.isEmpty()
              : failures
                  > (earlier.isEmpty() ? 0 : Integer.parseInt(earlier.get(earlier.size() - 1)[0]));
      long crashes =
          earlier.stream().filter(parts -> parts[1].equals("true")).count() + (crashed ? 1 : 0);
      if (failures != UNKNOWN && crashes > retries) {
        refuse(Exits.NO_RETRY_LEFT, "The trial failed, and has no retry left.");
      }
      if (earlier.size() - crashes > MOST_RESTARTS) {
        refuse(
            Exits.NO_RESTART_LEFT,
            "The trial was evicted, preempted or stopped "
                + (MOST_RESTARTS + 1)
                + " times, and is not started again. Run it on nodes that last longer, or train for"
                + " less.");
      }
      if (!earlier.isEmpty()) {
        client.delete(trial, DEADLINE);
        client.delete(KatibRows.undeclared(trial), DEADLINE);
      }
      if (crashed && hadOutput) {
        try {
          Carryover.discard(output);
        } catch (IOException | UncheckedIOException e) {
          refuse(
              Exits.FAILED,
              "Cannot clear the output of the crashed attempt: " + e + ". Check the claim.");
        }
      }
      client.report(
          key,
          List.of(
              new Observation(Instant.now().toString(), name, failures + " " + crashed + " " + id)),
          DEADLINE);
      number = earlier.size() + 1;
    }
    if (number > 1) {
      System.err.println("[katib4j] This is attempt " + number + " of the trial.");
    }
  }

  private void refuse(int code, String reason) {
    ending.end(code, reason);
    throw new KatibException(reason);
  }
}
