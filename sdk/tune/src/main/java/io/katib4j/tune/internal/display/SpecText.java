package io.katib4j.tune.internal.display;

import static java.util.stream.Collectors.joining;

import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A spec in words. */
public final class SpecText {
  private SpecText() {}

  /**
   * Returns what is set, by the name of the builder's method. Specs that differ have other facts.
   */
  public static Map<String, String> facts(Study study) {
    Map<String, String> facts = new LinkedHashMap<>();
    BiConsumer<String, @Nullable Object> add =
        (name, value) -> {
          if (value != null && !value.toString().matches("\\[]|\\{}")) {
            facts.put(Text.line(name, 80), Text.line(value.toString(), 300));
          }
        };
    for (Dimension each : study.dimensions()) {
      String condition = study.conditions().describe(each.name());
      String guess = study.protocol().guesses().get(each.name());
      add.accept(
          "parameter " + each.name(),
          each.describe()
                  .replaceFirst(
                      " in steps of 1$", each.kind() == Dimension.Kind.INT ? ", whole" : "$0")
              + (each.log() ? ", log" : "")
              + (guess == null ? "" : ", near " + guess)
              + (condition.isEmpty() ? "" : ", when " + condition));
    }
    study.constants().forEach((name, value) -> add.accept("constant " + name, value));
    Goal goal = study.goal();
    add.accept(
        "objective",
        goal.aims().stream()
            .map(aim -> (aim.maximize() ? "maximize " : "minimize ") + aim.metric())
            .collect(joining(", ")));
    add.accept(
        "constraints",
        goal.constraints().stream().map(each -> each.metric() + " " + each.describe()).toList());
    add.accept("goal", goal.target());
    add.accept("metricStrategy", goal.strategies());
    Protocol protocol = study.protocol();
    add.accept("metricPattern", protocol.metricPatterns());
    add.accept("rules", protocol.rules());
    add.accept("algorithm", study.algorithm().name());
    study
        .algorithm()
        .settings()
        .forEach(
            (name, value) ->
                add.accept(name.equals(AlgorithmSpec.SEED) ? "seed" : "setting " + name, value));
    add.accept("startFrom", protocol.startedFrom());
    add.accept("tryFirst", study.queued());
    add.accept("baseline", protocol.baseline());
    add.accept("repeats", unless(1, protocol.repeats()));
    add.accept("earlyStopping", stopping(study.stopping()));
    Budget budget = study.budget();
    add.accept("maxTrials", unless(Integer.MAX_VALUE, budget.maxTrials()));
    add.accept("parallelTrials", unless(1, budget.parallelTrials()));
    add.accept("maxFailedTrials", budget.maxFailedTrials());
    add.accept("timeBudget", time(budget.timeMillis()));
    add.accept("cost", protocol.cost());
    add.accept("patience", protocol.patience());
    add.accept("trialTimeout", time(study.limits().trialTimeoutMillis()));
    add.accept("retries", unless(0, study.limits().retries()));
    Resources resources = study.resources();
    add.accept("workers", unless(1, resources.workers()));
    add.accept("cpu", resources.cpu());
    add.accept(
        "memory", resources.memoryBytes() == null ? null : (resources.memoryBytes() >> 20) + "Mi");
    add.accept("reuseJvms", resources.reuseJvms() ? true : null);
    // Only their names, as a value may be one that should not be shown.
    add.accept("env", resources.env().keySet());
    add.accept(
        "jvmOptions",
        resources.jvmOptions().stream()
            .map(each -> each.replaceFirst("(?s)^(-D[^=]*=)[^$]*$", "$1..."))
            .toList());
    return facts;
  }

  /** Returns those facts as lines. */
  public static String of(Study study) {
    List<List<String>> rows = new ArrayList<>();
    facts(study).forEach((name, value) -> rows.add(List.of("  " + name, value)));
    return TextTable.align(rows);
  }

  private static @Nullable Integer unless(int usual, int value) {
    return value == usual ? null : value;
  }

  private static @Nullable String time(@Nullable Long millis) {
    return millis == null
        ? null
        : Duration.ofMillis(millis).toString().substring(2).toLowerCase(Locale.ROOT);
  }

  private static @Nullable String stopping(@Nullable Stopping rule) {
    return rule == null
        ? null
        : rule.rule().name().toLowerCase(Locale.ROOT)
            + (rule.equals(Stopping.AUTO)
                ? ""
                : "(" + rule.firstStep() + ", " + rule.number() + ")");
  }
}
