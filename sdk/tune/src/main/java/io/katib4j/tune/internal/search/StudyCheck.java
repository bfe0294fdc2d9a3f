package io.katib4j.tune.internal.search;

import static java.util.stream.Collectors.joining;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.KatibRules;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Rules;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Checks a spec: by Katib's rules, and by those that its trials add. */
public final class StudyCheck {

  /** A part of a spec that was given but refused, so that what depends on it cannot be judged. */
  public enum Refused {
    PARAMETER,
    OBJECTIVE,
    OTHER
  }

  private StudyCheck() {}

  /** Throws if there are problems, listing them all. */
  public static void refuse(String subject, List<String> problems) {
    if (!problems.isEmpty()) {
      throw new IllegalArgumentException(
          subject
              + " has "
              + problems.size()
              + (problems.size() == 1 ? " problem:" : " problems:")
              + problems.stream().map(problem -> "\n  - " + problem).collect(joining()));
    }
  }

  /** Returns what is allowed, but can hardly be meant. */
  public static List<String> warnings(Dimension dimension) {
    return dimension.isChoice() || dimension.size() > 1 || dimension.min() == dimension.max()
        ? List.of()
        : List.of(
            "The parameter "
                + Names.quote(dimension.name())
                + " takes "
                + dimension.describe()
                + ", so its only value is "
                + dimension.valueAt(0)
                + ". A step is the distance between values"
                + (dimension.log() ? ", also on a log scale," : ",")
                + " and not their number. Lower it, or remove it.");
  }

  public static List<String> problems(Study study, Map<String, Path> files, Set<Refused> refused) {
    boolean wholeSpace = !refused.contains(Refused.PARAMETER);
    List<String> problems = new ArrayList<>(KatibRules.name(study.name()));
    if (wholeSpace && study.dimensions().isEmpty()) {
      problems.add("There is nothing to search. Add a parameter with parameter(name, search).");
    }
    parameters(study, problems);
    if (wholeSpace) {
      problems.addAll(new ConditionCheck(study.dimensions()).problems());
    }
    if (!refused.contains(Refused.OBJECTIVE)) {
      goal(study.goal(), problems);
    }
    problems.addAll(wholeSpace ? budgetProblems(study) : counts(study));
    AlgorithmSpec algorithm = study.algorithm();
    algorithm
        .settings()
        .forEach(
            (setting, value) -> {
              problems.addAll(Algorithms.settingName(algorithm.name(), setting));
              problems.addAll(Algorithms.settingValue(algorithm.name(), setting, value));
            });
    if (wholeSpace) {
      problems.addAll(
          Algorithms.required(
              algorithm, study.dimensions().stream().map(Dimension::name).toList()));
    }
    if (study.protocol().cost() != null && !algorithm.name().equals(AlgorithmSpec.AUTO)) {
      problems.add(
          "cost is weighed only by the auto algorithm, but this spec has "
              + algorithm.name()
              + ". Use auto, or remove cost and name the metric in additionalMetrics.");
    }
    resource(study, problems);
    stopping(study.stopping(), problems);
    problems.addAll(ResourceCheck.problems(study, wholeSpace));
    files.forEach(
        (name, path) -> {
          if (!Files.isReadable(path)) {
            problems.add(
                "The file "
                    + Names.quote(name)
                    + " is "
                    + path
                    + ", which does not exist or cannot be read.");
          }
        });
    if (problems.isEmpty() && refused.isEmpty()) {
      problems.addAll(ProtocolCheck.problems(study));
      study.queued().forEach(values -> queued(study, values, problems));
    }
    return problems;
  }

  /** Returns whether values can be read against a space. */
  public static boolean isSound(List<Dimension> space) {
    return space.stream().allMatch(each -> KatibRules.dimension(each).isEmpty())
        && new ConditionCheck(space).problems().isEmpty();
  }

  public static List<String> budgetProblems(Study study) {
    List<String> problems = new ArrayList<>(counts(study));
    Protocol protocol = study.protocol();
    // Only Katib's own grid refuses a larger budget, and it runs neither of these.
    boolean plain = protocol.repeats() == 1 && protocol.baseline().isEmpty();
    problems.addAll(
        Algorithms.space(
            study.algorithm().name(),
            study.dimensions(),
            plain ? study.budget().maxTrials() : null));
    return problems;
  }

  private static List<String> counts(Study study) {
    Budget budget = study.budget();
    int max = budget.maxTrials();
    String maxTrials = Advice.MAX_TRIALS.toString();
    List<String> problems = new ArrayList<>(KatibRules.count(maxTrials, max, 1, "", null));
    problems.addAll(
        KatibRules.count(
            Advice.PARALLEL_TRIALS.toString(), budget.parallelTrials(), 1, maxTrials, max));
    if (budget.maxFailedTrials() != null) {
      problems.addAll(
          KatibRules.count(
              Advice.MAX_FAILED_TRIALS.toString(), budget.maxFailedTrials(), 0, maxTrials, max));
    }
    problems.addAll(
        KatibRules.count("The number of tryFirst calls", study.queued().size(), 0, maxTrials, max));
    return problems;
  }

  private static void parameters(Study study, List<String> problems) {
    Set<String> seen = new HashSet<>(study.constants().keySet());
    for (Dimension dimension : study.dimensions()) {
      String subject = "The parameter " + Names.quote(dimension.name());
      problems.addAll(KatibRules.uniqueParameter(dimension.name(), seen));
      problems.addAll(KatibRules.dimension(dimension));
      problems.addAll(Algorithms.searchable(study.algorithm().name(), dimension));
      if (dimension.name().equals(Protocol.REPEAT_PARAMETER)) {
        problems.add(subject + " has a reserved name. Rename it.");
      }
      if (dimension.name().contains("${")) {
        problems.add(subject + " holds ${, which Katib reads as a placeholder. Rename it.");
      }
      if (dimension.choices().stream()
              .map(
                  each ->
                      dimension.kind() == Dimension.Kind.DISCRETE
                              && Setting.NUMBER.accepts().test(each)
                          ? new BigDecimal(each).stripTrailingZeros()
                          : each)
              .distinct()
              .count()
          < dimension.choices().size()) {
        problems.add(
            subject + " lists a value twice: " + dimension.choices() + ". Remove the repeat.");
      }
    }
  }

  private static void resource(Study study, List<String> problems) {
    Map<String, String> settings = study.algorithm().settings();
    String most = settings.getOrDefault(Rungs.MOST, "");
    for (Dimension each : study.dimensions()) {
      if (each.name().equals(settings.get(Rungs.RESOURCE))
          && KatibRules.dimension(each).isEmpty()) {
        String subject = "The resource " + Names.quote(each.name()) + " takes " + each.describe();
        if (!each.when().isEmpty()
            || study.dimensions().stream()
                .anyMatch(other -> other.when().containsKey(each.name()))) {
          problems.add(
              "The resource "
                  + Names.quote(each.name())
                  + " is part of a condition, but hyperband changes it freely. Remove that"
                  + " condition.");
        } else if (!Rungs.isNumeric(each)) {
          problems.add(
              subject + ", but hyperband needs numbers. Name a parameter such as the epochs.");
        } else if (Setting.POSITIVE.accepts().test(most)
            && Rungs.least(each) > Double.parseDouble(most)) {
          problems.add(subject + ", but r_l allows " + most + " at most. Raise r_l.");
        }
      }
    }
  }

  private static void goal(Goal goal, List<String> problems) {
    if (goal.metric().isEmpty()) {
      problems.add(
          "There is no objective. Name its metric with maximize(metric) or minimize(metric).");
    }
    problems.addAll(KatibRules.additionalMetrics(goal.metric(), goal.additional()));
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (String metric : new LinkedHashSet<>(goal.tracked())) {
      if (!seen.add(metric)) {
        problems.add(
            "The metric "
                + Names.quote(metric)
                + " differs from another only by case, and Katib on MySQL reads them as one. Rename"
                + " it.");
      }
    }
    if (Set.copyOf(goal.additional()).size() < goal.additional().size()) {
      problems.add(
          "additionalMetrics lists a name twice: " + goal.additional() + ". Remove the repeat.");
    }
    goal.marks().stream()
        .filter(seen::contains)
        .forEach(mark -> problems.add("The metric name " + mark + " is reserved. Choose another."));
    for (String metric : goal.strategies().keySet()) {
      if (!goal.tracked().contains(metric)) {
        problems.add(
            "metricStrategy names "
                + Names.quote(metric)
                + ", which is neither the objective nor an additional metric."
                + Names.suggestion(metric, goal.tracked()));
      }
    }
    for (Goal.Constraint each : goal.constraints()) {
      if (!Double.isFinite(each.bound())) {
        problems.add(
            "The bound on "
                + Names.quote(each.metric())
                + " is "
                + each.bound()
                + ", but must be finite.");
      }
      goal.constraints().stream()
          .filter(
              other ->
                  other.metric().equals(each.metric())
                      && each.atMost()
                      && !other.atMost()
                      && other.bound() > each.bound())
          .forEach(
              other ->
                  problems.add(
                      "The metric "
                          + Names.quote(each.metric())
                          + " cannot be both "
                          + each.describe()
                          + " and "
                          + other.describe()
                          + "."));
    }
    if (goal.target() != null && !Double.isFinite(goal.target())) {
      problems.add("The goal is " + goal.target() + ", but must be finite.");
    }
  }

  private static void stopping(@Nullable Stopping stopping, List<String> problems) {
    if (stopping != null) {
      boolean median = stopping.rule() == Stopping.Rule.MEDIAN;
      problems.addAll(
          KatibRules.count("Early stopping's firstStep", stopping.firstStep(), 1, "", null));
      problems.addAll(
          KatibRules.count(
              "Early stopping's " + (median ? "minTrials" : "reductionFactor"),
              stopping.number(),
              median ? 1 : 2,
              "",
              null));
    }
  }

  /**
   * Returns whether a point, whole or partial, can be tried first. The study must have no problem.
   */
  public static boolean fits(Study study, Map<String, String> values) {
    List<String> problems = new ArrayList<>();
    queued(study, values, problems);
    return problems.isEmpty();
  }

  private static void queued(Study study, Map<String, String> values, List<String> problems) {
    List<String> names = study.dimensions().stream().map(Dimension::name).toList();
    for (String name : values.keySet()) {
      if (!names.contains(name) && !Objects.equals(values.get(name), study.constants().get(name))) {
        problems.add(
            "tryFirst names "
                + Names.quote(String.valueOf(name))
                + ", which is not a parameter."
                + Names.suggestion(String.valueOf(name), names));
      }
    }
    String broken = new Rules(study).brokenBy(values);
    if (broken != null) {
      problems.add("tryFirst's " + values + " breaks the rule " + Names.quote(broken) + ".");
    }
    Map<String, List<String>> needs = new ConditionCheck(study.dimensions()).needs(values.keySet());
    for (Dimension dimension : study.dimensions()) {
      String value = values.get(dimension.name());
      String canonical = value == null ? null : dimension.canonical(value);
      List<String> needed = needs.get(dimension.name());
      if (value != null && canonical == null) {
        problems.add(
            "tryFirst gives "
                + Names.quote(dimension.name())
                + " the value "
                + Names.quote(value)
                + ", but it takes "
                + dimension.describe()
                + ".");
      } else if (needed != null
          && (needed.isEmpty()
              || (value != null
                  && !needed.contains(dimension.valueAt(dimension.positionOf(value)))))) {
        problems.add(
            "tryFirst names a parameter that its other values make inactive, by its condition on "
                + Names.quote(dimension.name())
                + ". Leave that one out.");
      }
    }
  }
}
