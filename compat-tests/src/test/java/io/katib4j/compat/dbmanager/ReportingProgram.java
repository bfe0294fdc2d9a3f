package io.katib4j.compat.dbmanager;

import io.katib4j.Katib;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** A user's training program, which ends in the way that its argument names. */
public final class ReportingProgram {
  private ReportingProgram() {}

  static Command command(String ending, String trial, int port) {
    return command(ending)
        .env("KATIB_TRIAL_NAME", trial)
        .env("KATIB_DB_MANAGER_ADDRESS", "127.0.0.1:" + port);
  }

  static Command command(String ending) {
    return Command.main(Checkout.CORE_PATH, ReportingProgram.class, ending);
  }

  public static void main(String[] args) throws InterruptedException {
    if (args[0].equals("only-in-hook")) {
      onExit(ReportingProgram::report);
      return;
    }
    Katib.reportMetrics(Map.of("loss", 0.31, "accuracy", 0.92));
    if (args[0].equals("hook")) {
      onExit(() -> Katib.reportMetric("loss", 0.1f));
      return;
    }
    Katib.reportMetric("loss", 0.1f);
    switch (args[0]) {
      case "exit" -> System.exit(3);
      case "throw" -> throw new IllegalStateException("training failed");
      case "nan" -> Katib.reportMetric("loss", Double.NaN);
      case "wait" -> {
        System.out.println("waiting");
        Thread.sleep(120_000);
      }
      // Katib's sidecar fails if the program has ended before it starts.
      case "linger" -> Thread.sleep(5_000);
      case "flood" -> {
        for (int i = 0; i < 10_000_000; i++) {
          Katib.reportMetric("m" + i % 100, i);
        }
        System.err.println("survived " + Katib.reporter().counters());
        Runtime.getRuntime().halt(0);
      }
      default -> {}
    }
  }

  private static void report() {
    Katib.reportMetric("loss", 0.31);
    Katib.reportMetric("loss", 0.1f);
  }

  /** Runs late enough that Katib4j's own hook has returned. */
  private static void onExit(Runnable task) {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  LockSupport.parkNanos(1_500_000_000);
                  task.run();
                }));
  }
}
