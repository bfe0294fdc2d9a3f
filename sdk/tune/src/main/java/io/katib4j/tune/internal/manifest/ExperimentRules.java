package io.katib4j.tune.internal.manifest;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.KatibRules;
import java.util.List;

/** The rules of an Experiment as a whole: its version, name, budget and objective. */
final class ExperimentRules {
  private static final int DEFAULT_PARALLEL_TRIALS = 3;

  private ExperimentRules() {}

  static void check(Value root, Problems problems) {
    Value version = root.get("apiVersion");
    if (version.text().startsWith("kubeflow.org/v1alpha")) {
      problems.error(
          version,
          "is "
              + Names.quote(version.text())
              + ", which is no longer served. Use "
              + KatibRules.API_VERSION
              + ", where trialTemplate.goTemplate became trialSpec with trialParameters and"
              + " primaryContainerName, {{.HyperParameters}} became ${trialParameters.NAME}, and"
              + " earlyStopping left algorithm.");
    } else {
      problems.requireOneOf(version, KatibRules.API_VERSION);
    }
    problems.requireOneOf(root.get("kind"), "Experiment");
    new Shapes(problems, false).check(root, Schema.Root.class);
    name(root.get("metadata"), problems);
    Value spec = root.get("spec");
    if (problems.require(
        spec, "Add the objective, algorithm, parameters and trial template under it.")) {
      objective(spec.get("objective"), problems);
      problems.oneOf(spec.get("resumePolicy"), "Never", "LongRunning", "FromVolume");
      SearchRules.check(root, budget(spec, problems), problems);
      TemplateRules.check(spec, problems);
      CollectorRules.check(spec, problems);
      PodRules.check(spec, problems);
      NameRules.check(root, problems);
    }
  }

  private static void name(Value metadata, Problems problems) {
    Value name = metadata.get("name");
    Value prefix = metadata.get("generateName");
    if (name.isBlank() && !prefix.isBlank()) {
      problems.errors(prefix, KatibRules.name(prefix.text() + "xxxxx"));
    } else if (problems.require(name, "Name the experiment.")) {
      problems.errors(name, KatibRules.name(name.text()));
    }
  }

  /** Returns how many trials run at once. */
  private static int budget(Value spec, Problems problems) {
    Value total = spec.get("maxTrialCount");
    Integer max = total.whole();
    for (String field : List.of("maxTrialCount", "parallelTrialCount", "maxFailedTrialCount")) {
      Value value = spec.get(field);
      Integer count = value.whole();
      if (count != null) {
        problems.errors(
            value,
            KatibRules.count(field, count, field.contains("Failed") ? 0 : 1, "maxTrialCount", max));
      }
    }
    Value parallel = spec.get("parallelTrialCount");
    if (!parallel.exists() && max != null && max > 0 && max < DEFAULT_PARALLEL_TRIALS) {
      problems.error(
          total,
          "is "
              + max
              + ", below the default parallelTrialCount of "
              + DEFAULT_PARALLEL_TRIALS
              + ". Set parallelTrialCount to "
              + max
              + " or less.");
    }
    if (!total.exists() && !spec.get("objective").get("goal").exists()) {
      problems.warning(
          total,
          "is missing and there is no goal, so the experiment may run without end. Set one of"
              + " them.");
    }
    return requireNonNullElse(parallel.whole(), DEFAULT_PARALLEL_TRIALS);
  }

  private static void objective(Value objective, Problems problems) {
    if (!problems.require(objective, "Add it, with a type and an objectiveMetricName.")) {
      return;
    }
    problems.requireOneOf(objective.get("type"), "minimize", "maximize");
    Value metric = objective.get("objectiveMetricName");
    problems.require(metric, "Name the metric that trials report.");
    for (Value each : objective.get("additionalMetricNames").items()) {
      problems.errors(each, KatibRules.additionalMetrics(metric.text(), List.of(each.text())));
    }
    for (Value strategy : objective.get("metricStrategies").items()) {
      problems.requireOneOf(strategy.get("value"), "min", "max", "latest");
    }
  }
}
