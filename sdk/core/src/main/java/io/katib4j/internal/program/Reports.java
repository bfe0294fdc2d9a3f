package io.katib4j.internal.program;

import io.katib4j.internal.Names;
import io.katib4j.internal.trial.Failures;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a command's lines are reports. A metric comes from standard error only if
 * standard output never has it, so those lines are held back until that is known.
 */
final class Reports {
  private static final int MAX_HELD = 100_000;

  private static final Pattern SPLIT =
      Pattern.compile("(?i)(?<![\\w/=-])(?:train|val|valid|validation|eval|test)(?![\\w/=-])");

  /** The data that each judged metric's lines have named, such as "train". */
  private final Map<String, String> splits = new HashMap<>();

  private final List<String> judged;
  private final List<String> declared;
  private final MetricLines lines;
  private final boolean hasPatterns;
  private final ObjLongConsumer<Map<String, Double>> sink;
  private final Map<String, Advice> unseen = new LinkedHashMap<>();
  private final Set<String> ofOutput = new HashSet<>();
  private final Set<String> ofErrors = new HashSet<>();
  private final List<Map<String, String>> held = new ArrayList<>();
  private volatile @Nullable RuntimeException fault;

  /** With none {@code declared}, every name is a metric. A point without a step has -1. */
  Reports(
      List<String> declared,
      List<String> judged,
      Dialect dialect,
      ObjLongConsumer<Map<String, Double>> sink) {
    this.declared = declared;
    this.judged = judged;
    this.lines = new MetricLines(declared, dialect.forms);
    this.hasPatterns = !dialect.forms.isEmpty();
    this.sink = sink;
    judged.forEach(metric -> unseen.put(metric, new Advice(metric)));
  }

  synchronized void line(String text, String covered, boolean errors) {
    Map<String, String> found = lines.read(text, covered);
    unseen.values().forEach(advice -> advice.note(text, errors));
    if (errors) {
      found.keySet().removeIf(name -> isMetric(name) && ofOutput.contains(name));
    }
    if (found.keySet().stream().noneMatch(this::isMetric)) {
      return;
    }
    requireOneSplit(found, text, errors);
    if (!errors) {
      take(found, this::point);
      return;
    }
    held.add(found);
    if (held.size() == MAX_HELD || found.keySet().stream().anyMatch(ofErrors::contains)) {
      release();
    }
  }

  /** Of a training and a validation loss under one name, the training loss would win. */
  private void requireOneSplit(Map<String, String> found, String text, boolean errors) {
    Matcher split = SPLIT.matcher(text);
    if (hasPatterns || errors || !split.find()) {
      return;
    }
    String word = split.group().substring(0, 3).toLowerCase(Locale.ROOT);
    for (String name : judged) {
      if (found.containsKey(name) && !splits.computeIfAbsent(name, key -> word).equals(word)) {
        throw new Failures.Told(
            "The command prints "
                + Names.quote(name)
                + " for two kinds of data, now in "
                + Names.quote(text.strip(), 200)
                + ". Give them different names, or choose the lines that count with a"
                + " metricPattern, such as "
                + split.group()
                + ".*("
                + name
                + ")=(\\S+)");
      }
    }
  }

  /** Takes a point of standard output. */
  synchronized void point(Map<String, Double> values, long step) {
    for (String name : values.keySet()) {
      if (ofErrors.contains(name)) {
        throw new Failures.Told(
            "The command printed "
                + Names.quote(name)
                + " on standard output, after its values on standard error had been used. Give the"
                + " two different names, or choose the lines that count with a metricPattern.");
      }
      ofOutput.add(name);
      unseen.remove(name);
    }
    sink.accept(values, step);
  }

  /** Returns whether standard error has a curve of a metric that standard output still lacks. */
  synchronized boolean holdsACurve() {
    return unseen.keySet().stream()
        .anyMatch(
            name -> held.stream().filter(each -> each.containsKey(name)).limit(2).count() > 1);
  }

  /** Takes from standard error, from now on, the metrics that only it has had. */
  synchronized void release() {
    List<Map<String, String>> due = List.copyOf(held);
    held.clear();
    for (Map<String, String> found : due) {
      found.keySet().removeIf(name -> isMetric(name) && ofOutput.contains(name));
      take(
          found,
          (values, step) -> {
            ofErrors.addAll(values.keySet());
            unseen.keySet().removeAll(values.keySet());
            sink.accept(values, step);
          });
    }
  }

  /** Fails the trial if a metric by which it is judged has not come. */
  synchronized void requireAll() {
    if (!unseen.isEmpty()) {
      throw new Failures.Told(unseen.values().iterator().next().text(hasPatterns));
    }
  }

  void fail(Exception cause) {
    fault =
        cause instanceof Failures.Told
            ? (Failures.Told) cause
            : new Failures.Told("Cannot take the command's metrics: " + cause);
  }

  /** Throws what has ended the reading of a stream, if anything has. */
  void check() {
    RuntimeException thrown = fault;
    if (thrown != null) {
      throw thrown;
    }
  }

  private boolean isMetric(String name) {
    return !name.equals(MetricLines.STEP) || declared.contains(name);
  }

  private void take(Map<String, String> found, ObjLongConsumer<Map<String, Double>> taker) {
    Map<String, Double> values = new LinkedHashMap<>();
    found.keySet().stream()
        .filter(this::isMetric)
        .forEach(name -> values.put(name, Numbers.value(name, found.getOrDefault(name, ""))));
    if (values.isEmpty()) {
      return;
    }
    String text = found.get(MetricLines.STEP);
    double step = text == null ? -1 : Numbers.value(MetricLines.STEP, text);
    if (text != null && !(step >= 0 && step < Long.MAX_VALUE && step == Math.rint(step))) {
      throw new Failures.Told(
          "The command printed the step " + text + ". Print a whole number from 0.");
    }
    taker.accept(values, (long) step);
  }
}
