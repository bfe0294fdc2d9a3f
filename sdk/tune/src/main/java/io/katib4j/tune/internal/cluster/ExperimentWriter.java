package io.katib4j.tune.internal.cluster;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.KatibRules;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;

/** Writes a study as a Katib Experiment. */
final class ExperimentWriter {
  /** The study as JSON, so that any client can decode the trials. */
  static final String SPEC = "katib4j.io/spec";

  /** Each parameter's {@link Encoding}, by name. */
  static final String ENCODING = "katib4j.io/encoding";

  /** The version of these annotations' format. */
  static final String FORMAT = "katib4j.io/format";

  /** A random name for what the experiment keeps in the DB manager and the volume. */
  static final String KEY = "katib4j.io/key";

  static final String BUNDLE = "katib4j.io/bundle";
  static final int FORMAT_VERSION = 2;

  private final Study study;
  private final ClusterSettings settings;
  private final boolean modern;
  private final String key = "katib4j-" + UUID.randomUUID();
  private final Map<String, Encoding> encodings = new LinkedHashMap<>();

  /**
   * Makes a writer.
   *
   * @param modern whether Katib is 0.18 or later, and so has the Push collector
   */
  ExperimentWriter(Study study, ClusterSettings settings, boolean modern) {
    this.study = study;
    this.settings = settings;
    this.modern = modern;
    study
        .dimensions()
        .forEach(each -> encodings.put(each.name(), Encoding.of(each, study.algorithm(), modern)));
  }

  Map<String, ParameterCodec> codecs() {
    Map<String, ParameterCodec> codecs = new LinkedHashMap<>();
    study.dimensions().forEach(each -> codecs.put(each.name(), encoding(each).codec(each)));
    return codecs;
  }

  /** Refuses a study that no Katib can run, and returns what Katib will not honour of the rest. */
  List<String> check() {
    String algorithm = study.algorithm().name();
    if (algorithm.equals("enas") || algorithm.equals("darts")) {
      throw new IllegalArgumentException(
          "The "
              + algorithm
              + " algorithm searches architectures, not parameters. Write an Experiment with"
              + " nasConfig, and submit it with create(manifest).");
    }
    List<String> warnings = new ArrayList<>();
    for (Dimension each : study.dimensions()) {
      String subject = "the parameter " + Names.quote(each.name());
      if (algorithm.equals("pbt") && !each.isChoice() && each.step() == null) {
        throw new IllegalArgumentException(
            "The pbt algorithm needs a step for " + subject + ". Give it one.");
      }
      if (each.log() && encoding(each) == Encoding.VALUE && !algorithm.equals("grid")) {
        warnings.add(
            "The "
                + algorithm
                + " algorithm draws "
                + subject
                + " uniformly, and not on a log scale.");
      }
      if (each.isChoice() && algorithm.equals("cmaes")) {
        warnings.add(
            "Katib's cmaes draws "
                + subject
                + " at random, since it learns only ranges. Use tpe to learn choices.");
      }
    }
    if (!study.queued().isEmpty()) {
      warnings.add(
          "Katib cannot be given parameters to try first, so tryFirst is not applied on a"
              + " cluster.");
    }
    if (study.limits().retries() > 0) {
      warnings.add(
          "Katib would merge the metrics of a trial's attempts, so retries is not applied on a"
              + " cluster.");
    }
    return warnings;
  }

  ObjectNode write(String name, Placement placement) {
    ObjectNode experiment =
        Json.object().put("apiVersion", KatibRules.API_VERSION).put("kind", "Experiment");
    ObjectNode metadata = experiment.putObject("metadata").put("name", name);
    if (!settings.pod().labels().isEmpty()) {
      metadata.set("labels", settings.pod().labels().deepCopy());
    }
    // Katib finds an experiment's trials by its name and labels, in every namespace.
    metadata.withObject("/labels").put(KEY, key);
    ObjectNode encoded = Json.object();
    encodings.forEach(
        (parameter, encoding) -> encoded.put(parameter, encoding.name().toLowerCase(Locale.ROOT)));
    metadata
        .putObject("annotations")
        .put(FORMAT, Integer.toString(FORMAT_VERSION))
        .put(KEY, key)
        .put(BUNDLE, placement.bundleId())
        .put(ENCODING, encoded.toString())
        .put(SPEC, Json.tree(study).toString());

    ObjectNode spec = experiment.putObject("spec");
    spec.setAll(budget(study.budget()));
    spec.put(
        "resumePolicy",
        switch (settings.resumePolicy()) {
          case NEVER -> "Never";
          case LONG_RUNNING -> "LongRunning";
          case FROM_VOLUME -> "FromVolume";
        });
    objective(spec.putObject("objective"));
    ObjectNode algorithm =
        spec.putObject("algorithm").put("algorithmName", study.algorithm().name());
    study
        .algorithm()
        .settings()
        .forEach(
            (setting, value) ->
                algorithm
                    .withArray("/algorithmSettings")
                    .addObject()
                    .put("name", setting)
                    .put("value", value));
    // Before Push there was None, which also adds no sidecar. The trial pushes all the same.
    spec.withObject("/metricsCollectorSpec/collector").put("kind", modern ? "Push" : "None");
    study
        .dimensions()
        .forEach(each -> spec.withArray("/parameters").add(encoding(each).parameter(each, modern)));
    template(spec.putObject("trialTemplate"), placement);
    return experiment;
  }

  static ObjectNode budget(Budget budget) {
    ObjectNode fields = Json.object().put("parallelTrialCount", budget.parallelTrials());
    if (budget.maxTrials() != Integer.MAX_VALUE) {
      fields.put("maxTrialCount", budget.maxTrials());
    }
    return budget.maxFailedTrials() == null
        ? fields
        : fields.put("maxFailedTrialCount", budget.maxFailedTrials());
  }

  private void objective(ObjectNode objective) {
    Goal goal = study.goal();
    objective
        .put("type", goal.maximize() ? "maximize" : "minimize")
        .put("objectiveMetricName", goal.metric());
    if (goal.target() != null) {
      objective.put("goal", goal.target());
    }
    List<String> tracked = new ArrayList<>(goal.tracked());
    if (study.stopping() != null) {
      tracked.add(TrialPlan.STOPPED_METRIC);
    }
    for (String metric : tracked) {
      if (!metric.equals(goal.metric())) {
        objective.withArray("/additionalMetricNames").add(metric);
      }
      objective
          .withArray("/metricStrategies")
          .addObject()
          .put("name", metric)
          .put("value", goal.strategy(metric).name().toLowerCase(Locale.ROOT));
    }
  }

  private void template(ObjectNode template, Placement placement) {
    template.put("primaryContainerName", PodOptions.CONTAINER).put("retain", settings.retain());
    ArrayNode parameters = template.putArray("trialParameters");
    for (Dimension each : study.dimensions()) {
      String name = PodTemplates.parameterName(parameters.size());
      parameters.addObject().put("name", name).put("reference", each.name());
    }
    parameters
        .addObject()
        .put("name", PodTemplates.TRIAL_NAME_PARAMETER)
        .put("reference", "${trialSpec.Name}");
    // A retry would run under the same trial name, and Katib would merge the attempts' metrics.
    ObjectNode job =
        template
            .putObject("trialSpec")
            .put("apiVersion", "batch/v1")
            .put("kind", "Job")
            .putObject("spec")
            .put("backoffLimit", 0);
    if (modern) {
      // An evicted pod is deleted. This rule leaves the reason in the Job's status, and so in the
      // Trial's.
      job.withObject("/podFailurePolicy/rules/0")
          .put("action", "FailJob")
          .withObject("/onPodConditions/0")
          .put("type", "DisruptionTarget")
          .put("status", "True");
    }
    job.set("template", PodTemplates.trial(study, key, placement, settings));
  }

  private Encoding encoding(Dimension dimension) {
    return requireNonNull(encodings.get(dimension.name()));
  }
}
