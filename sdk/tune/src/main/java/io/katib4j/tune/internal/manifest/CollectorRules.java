package io.katib4j.tune.internal.manifest;

import com.google.re2j.PatternSyntaxException;
import io.katib4j.internal.Names;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The rules of how an Experiment collects metrics, and of the early stopping that depends on it.
 */
final class CollectorRules {
  private static final Pattern REPEAT = Pattern.compile("(\\d{1,4}),?}");

  private CollectorRules() {}

  static String kind(Value spec) {
    Value collector = spec.get("metricsCollectorSpec").get("collector");
    return collector.exists() ? collector.get("kind").text() : "StdOut";
  }

  static void check(Value spec, Problems problems) {
    Value collector = spec.get("metricsCollectorSpec").get("collector");
    Value source = spec.get("metricsCollectorSpec").get("source");
    Value location = source.get("fileSystemPath");
    String kind = kind(spec);
    if (kind.equals("None")) {
      problems.error(collector.get("kind"), "is None, which Katib 0.18 replaced. Use Push.");
    } else if (collector.exists()) {
      problems.requireOneOf(
          collector.get("kind"),
          "StdOut",
          "File",
          "TensorFlowEvent",
          "PrometheusMetric",
          "Custom",
          "Push");
    }
    switch (kind) {
      case "File" -> {
        absolute(location.get("path"), problems);
        problems.oneOf(location.get("kind"), "File");
        problems.oneOf(location.get("format"), "TEXT", "JSON");
        if (location.get("format").text().equals("JSON") && source.get("filter").exists()) {
          problems.error(source.get("filter"), "does not go with the format JSON. Remove it.");
        }
      }
      case "TensorFlowEvent" -> {
        absolute(location.get("path"), problems);
        problems.oneOf(location.get("kind"), "Directory");
        if (!location.get("format").isBlank()) {
          problems.error(location.get("format"), "is only for the File collector. Remove it.");
        }
      }
      case "PrometheusMetric" -> {
        problems.warning(
            collector.get("kind"),
            "is PrometheusMetric, which Katib refuses unless the cluster's katib-config lists it. A"
                + " stock install lacks it: use Push, StdOut or File.");
        absolute(source.get("httpGet").get("path"), problems);
        Value port = source.get("httpGet").get("port");
        if (port.exists() && !port.text().matches("\\d{1,18}")) {
          problems.error(port, "must be a port's number, such as 8080.");
        }
      }
      case "Custom" -> {
        problems.require(collector.get("customCollector"), "Add the container that collects.");
        if (location.exists()) {
          problems.require(location.get("path"), "Give the path that the collector reads.");
          absolute(location.get("path"), problems);
          problems.requireOneOf(location.get("kind"), "File", "Directory");
        }
      }
      default -> {}
    }
    if (!kind.equals("Push")) {
      List<Value> formats = source.get("filter").get("metricsFormat").items();
      long sound = formats.stream().filter(format -> filter(format, problems)).count();
      if (sound == formats.size()
          && (kind.equals("StdOut")
              || (kind.equals("File") && !location.get("format").text().equals("JSON")))) {
        FilterRules.check(spec.get("objective"), formats, problems);
      }
    }
    Value stopping = spec.get("earlyStopping");
    if (stopping.exists()) {
      SearchRules.serviceName(stopping, List.of("medianstop"), problems);
      if (Set.of("Push", "TensorFlowEvent", "PrometheusMetric").contains(kind)) {
        problems.warning(
            stopping,
            "does nothing with the collector "
                + kind
                + ". It works with StdOut and File; with Push, use tune() with TuneSpec's"
                + " earlyStopping and trial.shouldStop().");
      }
    }
  }

  private static void absolute(Value path, Problems problems) {
    if (!path.isBlank() && !path.text().startsWith("/")) {
      problems.error(path, "is " + Names.quote(path.text()) + ", but must start with /.");
    }
  }

  /** Returns whether the expression is known to be sound. */
  private static boolean filter(Value format, Problems problems) {
    String text = format.text();
    // Compiling copies a repeated part that many times, and nested repeats multiply.
    double copies =
        REPEAT
            .matcher(text)
            .results()
            .mapToDouble(count -> Math.max(1, Integer.parseInt(count.group(1))))
            .reduce(1, (a, b) -> a * b);
    if (text.length() > 1_000 || !problems.affords(100 * copies * text.length())) {
      problems.warning(
          format,
          "is too large an expression to check here. Try it with kubectl apply --dry-run=server.");
      return false;
    }
    try {
      if (com.google.re2j.Pattern.compile(text).groupCount() < 2) {
        problems.error(
            format, "needs two groups in parentheses: the metric's name, then its value.");
        return false;
      }
      return true;
    } catch (PatternSyntaxException e) {
      problems.error(
          format,
          "is not a regular expression of Go: "
              + e.getDescription()
              + ". Mend it; Go has no look-around or back references.");
      return false;
    }
  }
}
