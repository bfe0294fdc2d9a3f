package io.katib4j.probe;

import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.logging.Logger;

/**
 * Reports through a host name and down an error path, between two uses of the user's own library.
 * The properties {@code port}, {@code trial} and {@code user.class} say where, as whom and what.
 */
public final class CoreProbe {
  private CoreProbe() {}

  public static void main(String[] args) throws Exception {
    useOwnLibrary();
    Map<Object, Object> properties = libraryProperties();
    try (MetricsReporter reporter = builder("db-manager.test").build()) {
      reporter.reportMetrics(Map.of("loss", 0.31));
      reporter.flush();
      if (!properties.equals(libraryProperties())
          || (Logger.getLogger("io.grpc").getLevel() != null
              && !Boolean.getBoolean("unrelocated"))) {
        throw new AssertionError(
            "The user's properties or loggers changed: " + libraryProperties());
      }
      useOwnLibrary();
      reporter.reportMetric("loss", 0.1f);
    }
    try (MetricsReporter reporter =
        builder("unknown.test").flushTimeout(Duration.ofMillis(400)).build()) {
      reporter.reportMetric("lost", 1);
    } catch (KatibException e) {
      System.out.println(e.getMessage());
    }
  }

  private static MetricsReporter.Builder builder(String host) {
    return MetricsReporter.builder()
        .trialName(System.getProperty("trial"))
        .address(host + ":" + System.getProperty("port"));
  }

  private static Map<Object, Object> libraryProperties() {
    Map<Object, Object> properties = new HashMap<>(System.getProperties());
    properties.keySet().removeIf(key -> !key.toString().matches("io\\.(grpc|netty)\\..*"));
    return properties;
  }

  private static void useOwnLibrary() throws ReflectiveOperationException {
    Class<?> type = Class.forName(System.getProperty("user.class", "java.lang.Object"));
    if (Arrays.stream(type.getConstructors())
        .anyMatch(constructor -> constructor.getParameterCount() == 0)) {
      System.out.println("used " + type.getConstructor().newInstance().getClass().getName());
    } else {
      System.out.println("used " + type.getName());
    }
  }
}
