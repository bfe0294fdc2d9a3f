package io.katib4j.compat.trainer;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.Katib;
import io.katib4j.MetricsReporter;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** A user's training program, which then does what its argument names. */
public final class TrainingProgram {
  static final String ODD_NAME = "a \"b\" \\ é😀";

  private TrainingProgram() {}

  public static void main(String[] args) throws InterruptedException {
    Katib.reportMetric(ODD_NAME, 7);
    for (int step = 1; step <= 100; step++) {
      Katib.reportMetrics(Map.of("loss", 1.0 / step));
      Katib.reportProgress(step, 200);
      Thread.sleep(10);
    }
    switch (args[0]) {
      case "flush" -> {
        Katib.flush();
        Runtime.getRuntime().halt(0);
      }
      case "flushes" -> {
        for (int i = 0; i < 1_000; i++) {
          Katib.reportMetric("loss", 0.01);
          Katib.flush();
        }
      }
      case "close" -> {
        MetricsReporter second = MetricsReporter.builder().build();
        second.reportMetric("second", 2);
        second.close();
        second.reportProgress(0, 1);
        Runtime.getRuntime().halt(0);
      }
      case "hook" ->
          Runtime.getRuntime()
              .addShutdownHook(
                  new Thread(
                      () -> {
                        LockSupport.parkNanos(1_500_000_000);
                        Katib.reportMetric("late", 3);
                      }));
      case "trains-on" -> {
        Runtime.getRuntime()
            .addShutdownHook(new Thread(() -> LockSupport.parkNanos(3_000_000_000L)));
        new Thread(() -> System.exit(0)).start();
        for (int step = 0; step < 100_000; step++) {
          Katib.reportMetric("step", step);
          Thread.sleep(1);
        }
      }
      case "diverges" -> Katib.reportMetric("loss", Double.NaN);
      case "wait" -> {
        System.out.println("waiting");
        Thread.sleep(120_000);
      }
      case "many" -> {
        Katib.reportMetric("x".repeat(65), 1);
        for (int i = 0; i < 300; i++) {
          Katib.reportMetric("m" + i, i);
        }
      }
      case "wide" -> {
        for (int i = 0; i < 300; i++) {
          Katib.reportMetric("😀".repeat(61) + i, -Double.MIN_NORMAL);
        }
      }
      default -> {}
    }
  }

  /** Apart from the program, which runs without the tests' libraries. */
  static final class Job {
    private Job() {}

    static Command command(String ending) {
      return Command.main(Checkout.CORE_PATH, TrainingProgram.class, ending);
    }

    static Command inside(Command program, String url, Path ca, Path token) {
      return program
          .env("KUBEFLOW_TRAINER_SERVER_URL", url)
          .env("KUBEFLOW_TRAINER_SERVER_CA_CERT", ca)
          .env("KUBEFLOW_TRAINER_SERVER_TOKEN", token);
    }

    static Map<String, String> metrics(JsonNode status) {
      Map<String, String> metrics = new LinkedHashMap<>();
      status
          .path("metrics")
          .forEach(each -> metrics.put(each.get("name").asText(), each.get("value").textValue()));
      return metrics;
    }
  }
}
