package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.spec.KatibRules;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A Katib Trial. */
final class TrialView extends KubeObject {
  static final Kind<TrialView> KIND = new Kind<>(KatibRules.API_VERSION, "Trial", TrialView::new);

  /** The label by which Katib ties pods to their Trial. */
  static final String LABEL = "katib.kubeflow.org/trial";

  TrialView(JsonNode json) {
    super(json);
  }

  /** Reads a list of parameter assignments, as they are carried. */
  static Map<String, String> assignments(JsonNode list) {
    Map<String, String> carried = new LinkedHashMap<>();
    list.forEach(each -> carried.put(each.path("name").asText(), each.path("value").asText()));
    return carried;
  }

  Map<String, String> assignments() {
    return assignments(json.at("/spec/parameterAssignments"));
  }

  boolean hasFailed() {
    return is("Failed") || is("Killed") || is("MetricsUnavailable");
  }

  boolean hasEnded() {
    return hasFailed() || is("Succeeded") || is("EarlyStopped");
  }

  /** Returns when Katib took it on, which may be long before its pod ran; or 0. */
  long startedMillis() {
    return millis("/status/startTime");
  }

  long finishedMillis() {
    return millis("/status/completionTime");
  }

  /** Returns the declared metrics that have a finite value. */
  Map<String, MetricSummary> metrics() {
    Map<String, MetricSummary> metrics = new LinkedHashMap<>();
    for (JsonNode metric : json.at("/status/observation/metrics")) {
      double[] values =
          Stream.of("min", "max", "latest")
              .mapToDouble(field -> MetricSummary.parse(metric.path(field).asText()))
              .toArray();
      if (Arrays.stream(values).anyMatch(Double::isFinite)) {
        metrics.put(
            metric.path("name").asText(), new MetricSummary(values[0], values[1], values[2]));
      }
    }
    return metrics;
  }
}
