package io.katib4j.dl4j;

import io.katib4j.MetricsReporter;
import io.katib4j.internal.Names;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;

/** A listener's settings. The builder changes its own, and each listener has a copy. */
final class Options {
  final Map<Metric, String> names = new EnumMap<>(Metric.class);
  final List<Measure<?>> measures = new ArrayList<>();
  final Map<String, ToDoubleFunction<Object>> functions = new LinkedHashMap<>();
  @Nullable MultiDataSetIterator validation;
  @Nullable Set<Metric> metrics;
  @Nullable MetricsReporter reporter;
  @Nullable String saveBy;
  boolean saveHighest;
  @Nullable Path saveTo;
  @Nullable Path checkpointTo;
  int epochs;
  long everyIterations = Long.MAX_VALUE;
  long everyNanos = Long.MAX_VALUE;

  Options copy() {
    Options copy = new Options();
    copy.names.putAll(names);
    copy.measures.addAll(measures);
    copy.functions.putAll(functions);
    copy.validation = validation;
    copy.metrics = metrics;
    copy.reporter = reporter;
    copy.saveBy = saveBy;
    copy.saveHighest = saveHighest;
    copy.saveTo = saveTo;
    copy.checkpointTo = checkpointTo;
    copy.epochs = epochs;
    copy.everyIterations = everyIterations;
    copy.everyNanos = everyNanos;
    return copy;
  }

  String name(Metric metric) {
    return names.getOrDefault(metric, metric.defaultName);
  }

  /** Returns the name that a reported metric would have without {@code rename}. */
  String original(String name) {
    for (Map.Entry<Metric, String> renamed : names.entrySet()) {
      if (name.equals(renamed.getValue()) || name.endsWith("_" + renamed.getValue())) {
        return name.substring(0, name.length() - renamed.getValue().length())
            + renamed.getKey().defaultName;
      }
    }
    return name;
  }

  /** An exact AUC holds every prediction in memory, so it has to be asked for. */
  boolean wants(Metric metric) {
    return metrics == null ? metric != Metric.AUC : metrics.contains(metric);
  }

  /** Refuses settings under which something that was asked for would never be reported. */
  void check() {
    boolean needsData =
        !measures.isEmpty() || (metrics != null && metrics.stream().anyMatch(Options::isValidated));
    if (needsData && validation == null) {
      throw new IllegalArgumentException(
          "The listener has metrics to measure on validation data, but no data. Call"
              + " validation(...).");
    }
    if (metrics != null
        && metrics.contains(Metric.ITERATION_LOSS)
        && everyIterations == Long.MAX_VALUE
        && everyNanos == Long.MAX_VALUE) {
      throw new IllegalArgumentException("ITERATION_LOSS needs an interval. Call lossEvery(...).");
    }
    List<String> all = new ArrayList<>(functions.keySet());
    measures.forEach(measure -> all.add(measure.name));
    Arrays.stream(Metric.values())
        .filter(metric -> !isValidated(metric) || (validation != null && wants(metric)))
        .forEach(metric -> all.add(name(metric)));
    for (String name : all) {
      if (Collections.frequency(all, name) > 1) {
        throw new IllegalArgumentException(
            "Two metrics are named "
                + Names.quote(name)
                + ". Rename one, or leave it out with metrics(...).");
      }
    }
  }

  private static boolean isValidated(Metric metric) {
    return metric != Metric.LOSS && metric != Metric.ITERATION_LOSS;
  }
}
