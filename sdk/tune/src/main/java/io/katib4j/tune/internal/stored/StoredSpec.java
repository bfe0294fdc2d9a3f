package io.katib4j.tune.internal.stored;

import static io.katib4j.tune.internal.stored.Formats.constant;
import static io.katib4j.tune.internal.stored.Formats.need;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.MetricStrategy;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.search.ConditionCheck;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Prior;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Rules;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A study in any format. Any field of what is read may be missing. */
public record StoredSpec(
    @Nullable String name,
    @Nullable List<StoredDimension> dimensions,
    @Nullable Map<String, String> constants,
    @Nullable StoredGoal goal,
    @Nullable StoredAlgorithm algorithm,
    @Nullable StoredBudget budget,
    @Nullable StoredLimits limits,
    @Nullable StoredStopping stopping,
    @Nullable List<Map<String, String>> queued,
    @Nullable StoredResources resources,
    @Nullable List<StoredPrior> priors,
    @Nullable StoredProtocol protocol,
    @Nullable StoredCommand command) {

  public static String toJson(Study study) {
    try {
      return Json.MAPPER.writeValueAsString(of(study));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns a study for an export: without earlier trials, and what may hold a secret. */
  public static ObjectNode toShare(Study study) {
    ObjectNode spec = (ObjectNode) Json.tree(of(study.withPriors(List.of()).withCommand(null)));
    spec.withObject("/resources/env").removeAll();
    spec.withArray("/resources/jvmOptions").removeAll();
    return spec;
  }

  /** Reads a study, and refuses one that is damaged or lacks what it needs. */
  public static Study fromJson(String json) throws IOException {
    return Formats.read(json, StoredSpec.class).toStudy();
  }

  public static StoredSpec of(Study study) {
    Budget budget = study.budget();
    Limits limits = study.limits();
    Stopping stopping = study.stopping();
    Resources resources = study.resources();
    return new StoredSpec(
        study.name(),
        study.dimensions().stream().map(StoredDimension::of).toList(),
        study.constants(),
        StoredGoal.of(study.goal()),
        new StoredAlgorithm(study.algorithm().name(), study.algorithm().settings()),
        new StoredBudget(budget.maxTrials(), budget.parallelTrials(), budget.maxFailedTrials()),
        new StoredLimits(limits.retries(), limits.trialTimeoutMillis(), budget.timeMillis()),
        stopping == null
            ? null
            : new StoredStopping(stopping.rule().name(), stopping.firstStep(), stopping.number()),
        study.queued(),
        new StoredResources(
            resources.cpu(),
            resources.memoryBytes(),
            resources.env(),
            resources.jvmOptions(),
            resources.workers() == 1 ? null : resources.workers(),
            resources.reuseJvms() ? true : null),
        unlessEmpty(study.priors().stream().map(StoredPrior::of).toList()),
        study.protocol().equals(Protocol.PLAIN) ? null : StoredProtocol.of(study.protocol()),
        study.command() == null ? null : StoredCommand.of(study.command()));
  }

  private static <T> @Nullable List<T> unlessEmpty(List<T> list) {
    return list.isEmpty() ? null : list;
  }

  Study toStudy() throws IOException {
    List<Dimension> space = new ArrayList<>();
    for (StoredDimension each : need("dimensions", dimensions)) {
      space.add(each.toDimension());
    }
    List<Prior> earlier = new ArrayList<>();
    for (StoredPrior each : requireNonNullElse(priors, List.<StoredPrior>of())) {
      earlier.add(each.toPrior());
    }
    Formats.possible("set of conditions", new ConditionCheck(space).problems().isEmpty());
    StoredLimits bounds = need("limits", limits);
    Study study =
        new Study(
            need("name", name),
            space,
            need("constants", constants),
            need("goal", goal).toGoal(),
            need("algorithm", algorithm).toAlgorithm(),
            need("budget", budget).toBudget().withTime(bounds.timeBudgetMillis),
            bounds.toLimits(),
            stopping == null ? null : stopping.toStopping(),
            need("queued", queued),
            need("resources", resources).toResources(),
            earlier,
            protocol == null ? Protocol.PLAIN : protocol.toProtocol(),
            command == null ? null : command.toInvocation());
    Formats.possible("set of rules", new Rules(study).problems().isEmpty());
    return study;
  }

  record StoredDimension(
      @Nullable String name,
      @Nullable String kind,
      @Nullable Double min,
      @Nullable Double max,
      @Nullable Double step,
      @Nullable Boolean log,
      @Nullable List<String> choices,
      @Nullable Map<String, List<String>> when) {
    static StoredDimension of(Dimension each) {
      return new StoredDimension(
          each.name(),
          each.kind().name(),
          each.min(),
          each.max(),
          each.step(),
          each.log(),
          each.choices(),
          each.when().isEmpty() ? null : each.when());
    }

    Dimension toDimension() throws IOException {
      return new Dimension(
          need("dimensions.name", name),
          constant("dimensions.kind", kind, Dimension.Kind.class),
          need("dimensions.min", min),
          need("dimensions.max", max),
          step,
          need("dimensions.log", log),
          need("dimensions.choices", choices),
          requireNonNullElse(when, Map.of()));
    }
  }

  record StoredGoal(
      @Nullable String metric,
      @Nullable Boolean maximize,
      @Nullable Double target,
      @Nullable List<String> additional,
      @Nullable Map<String, String> strategies,
      @Nullable List<StoredAim> further,
      @Nullable List<StoredConstraint> constraints) {
    static StoredGoal of(Goal goal) {
      Map<String, String> names = new LinkedHashMap<>();
      goal.strategies().forEach((metric, strategy) -> names.put(metric, strategy.name()));
      return new StoredGoal(
          goal.metric(),
          goal.maximize(),
          goal.target(),
          goal.additional(),
          names,
          unlessEmpty(
              goal.further().stream()
                  .map(each -> new StoredAim(each.metric(), each.maximize()))
                  .toList()),
          unlessEmpty(
              goal.constraints().stream()
                  .map(each -> new StoredConstraint(each.metric(), each.atMost(), each.bound()))
                  .toList()));
    }

    Goal toGoal() throws IOException {
      Map<String, MetricStrategy> known = new LinkedHashMap<>();
      for (Map.Entry<String, String> each : need("goal.strategies", strategies).entrySet()) {
        known.put(each.getKey(), constant("strategy", each.getValue(), MetricStrategy.class));
      }
      List<Goal.Aim> aims = new ArrayList<>();
      for (StoredAim each : requireNonNullElse(further, List.<StoredAim>of())) {
        aims.add(
            new Goal.Aim(
                need("further.metric", each.metric), need("further.maximize", each.maximize)));
      }
      List<Goal.Constraint> bounds = new ArrayList<>();
      for (StoredConstraint each : requireNonNullElse(constraints, List.<StoredConstraint>of())) {
        bounds.add(
            new Goal.Constraint(
                need("constraints.metric", each.metric),
                need("constraints.atMost", each.atMost),
                need("constraints.bound", each.bound)));
      }
      return new Goal(
          need("goal.metric", metric),
          need("goal.maximize", maximize),
          target,
          need("goal.additional", additional),
          known,
          aims,
          bounds);
    }
  }

  record StoredCommand(
      @Nullable List<String> words,
      @Nullable String directory,
      @Nullable Map<String, String> digests,
      @Nullable Map<String, String> files) {
    static StoredCommand of(Invocation each) {
      return new StoredCommand(each.words(), each.directory(), each.digests(), each.files());
    }

    Invocation toInvocation() throws IOException {
      return new Invocation(
          need("command.words", words),
          need("command.directory", directory),
          need("command.digests", digests),
          need("command.files", files));
    }
  }

  record StoredAim(@Nullable String metric, @Nullable Boolean maximize) {}

  record StoredConstraint(
      @Nullable String metric, @Nullable Boolean atMost, @Nullable Double bound) {}

  record StoredPrior(
      @Nullable Map<String, String> parameters,
      @Nullable Map<String, Double> values,
      @Nullable Boolean partial,
      @Nullable Boolean same) {
    static StoredPrior of(Prior prior) {
      return new StoredPrior(prior.parameters(), prior.values(), prior.partial(), prior.same());
    }

    Prior toPrior() throws IOException {
      return new Prior(
          need("priors.parameters", parameters),
          need("priors.values", values),
          need("priors.partial", partial),
          need("priors.same", same));
    }
  }

  record StoredProtocol(
      @Nullable Integer repeats,
      @Nullable Map<String, String> baseline,
      @Nullable List<String> rules,
      @Nullable Integer patience,
      @Nullable List<String> startedFrom,
      @Nullable List<String> metricPatterns) {
    static StoredProtocol of(Protocol each) {
      return new StoredProtocol(
          each.repeats(),
          each.baseline(),
          each.rules(),
          each.patience(),
          each.startedFrom(),
          unlessEmpty(each.metricPatterns()));
    }

    Protocol toProtocol() throws IOException {
      int most = need("protocol.repeats", repeats);
      Formats.possible("repeats", most >= 1 && most <= Protocol.MAX_REPEATS);
      Formats.possible("patience", patience == null || patience > 0);
      return new Protocol(
          most,
          need("protocol.baseline", baseline),
          need("protocol.rules", rules),
          patience,
          need("protocol.startedFrom", startedFrom),
          requireNonNullElse(metricPatterns, List.of()));
    }
  }

  record StoredAlgorithm(@Nullable String name, @Nullable Map<String, String> settings) {
    AlgorithmSpec toAlgorithm() throws IOException {
      return new AlgorithmSpec(need("algorithm.name", name), need("algorithm.settings", settings));
    }
  }

  record StoredBudget(
      @Nullable Integer maxTrials,
      @Nullable Integer parallelTrials,
      @Nullable Integer maxFailedTrials) {
    Budget toBudget() throws IOException {
      return new Budget(
          need("budget.maxTrials", maxTrials),
          need("budget.parallelTrials", parallelTrials),
          maxFailedTrials);
    }
  }

  record StoredLimits(
      @Nullable Integer retries,
      @Nullable Long trialTimeoutMillis,
      @Nullable Long timeBudgetMillis) {
    Limits toLimits() throws IOException {
      return new Limits(need("limits.retries", retries), trialTimeoutMillis);
    }
  }

  record StoredStopping(
      @Nullable String rule, @Nullable Integer firstStep, @Nullable Integer number) {
    Stopping toStopping() throws IOException {
      return new Stopping(
          constant("stopping.rule", rule, Stopping.Rule.class),
          need("stopping.firstStep", firstStep),
          need("stopping.number", number));
    }
  }

  record StoredResources(
      @Nullable Double cpu,
      @Nullable Long memoryBytes,
      @Nullable Map<String, String> env,
      @Nullable List<String> jvmOptions,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Integer workers,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean reuseJvms) {
    Resources toResources() throws IOException {
      return new Resources(
          cpu,
          memoryBytes,
          need("resources.env", env),
          need("resources.jvmOptions", jvmOptions),
          requireNonNullElse(workers, 1),
          requireNonNullElse(reuseJvms, false));
    }
  }
}
