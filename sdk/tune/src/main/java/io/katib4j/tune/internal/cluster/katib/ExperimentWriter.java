package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.search.StockService;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Writes a study as a Katib Experiment.
 *
 * @param ownService whether our suggestion service answers for it, and not Katib's
 * @param modern whether Katib is 0.18 or later, and so has the Push collector
 * @param listedAs the algorithm's name in Katib's configuration
 */
record ExperimentWriter(
    Study study,
    ClusterSettings settings,
    boolean ownService,
    boolean modern,
    String listedAs,
    String key) {

  /** What etcd holds in one object by default. */
  private static final long OBJECT_BYTES = 1536 << 10;

  static ExperimentWriter of(Study given, ClusterSettings settings, boolean ownService) {
    Study study = ownService ? given : Algorithms.forStock(given);
    String name = study.algorithm().name();
    // The nearest to auto that a stock Katib lists.
    return new ExperimentWriter(
        study,
        settings,
        ownService,
        true,
        name.equals(AlgorithmSpec.AUTO) ? "bayesianoptimization" : name,
        newKey());
  }

  static String newKey() {
    return "katib4j-" + UUID.randomUUID();
  }

  /**
   * Returns the metrics that Katib keeps in a trial's status. The marks are among them so that a
   * result can be read with no pod, no claim and no right to exec.
   */
  static List<String> declared(Study study) {
    return Stream.concat(study.goal().tracked().stream(), study.goal().marks().stream())
        .filter(name -> study.stopping() != null || !name.equals(TrialMarks.MISSED))
        .toList();
  }

  ExperimentWriter forOldKatib() {
    return new ExperimentWriter(study, settings, ownService, false, listedAs, key);
  }

  ExperimentWriter listedAs(String other) {
    return new ExperimentWriter(study, settings, ownService, modern, other, key);
  }

  Codecs codecs() {
    return new Codecs(study, each -> encoding(each).codec(each));
  }

  /** Throws if the service is sure to hang or crash on the study. */
  void refuseHopeless() {
    if (!ownService) {
      StudyCheck.refuse(
          "On Katib's own service, the spec " + Names.quote(study.name()), stock().refusals(study));
    }
  }

  /** hyperopt's tpe draws all the trials of one request from the same random numbers. */
  boolean repeatsParallelTrials() {
    return !ownService && listedAs.equals("tpe") && study.budget().parallelTrials() > 1;
  }

  /** Returns what Katib will not honour. */
  List<String> warnings() {
    List<String> warnings = new ArrayList<>(ownService ? List.of() : stock().warnings(study));
    if (repeatsParallelTrials()) {
      warnings.add(
          "Katib's tpe gives trials that end together the same successor, which can make it worse"
              + " than random. Run one trial at a time, or use sobol.");
    }
    if (!modern) {
      warnings.add(
          "This Katib is older than 0.18, so an evicted trial counts as a failure. Set"
              + " retries(...), or upgrade it.");
    }
    long trialBytes =
        80
            + study.dimensions().stream()
                .mapToLong(
                    each -> each.name().length() + (each.size() == Long.MAX_VALUE ? 42L : 28L))
                .sum();
    if (budget().maxTrials() != Integer.MAX_VALUE
        && trialBytes * budget().maxTrials() > OBJECT_BYTES) {
      warnings.add(
          "Katib keeps all of an experiment's parameters in one object, which most clusters limit"
              + " to 1.5 MiB. No trial may start after about "
              + OBJECT_BYTES / trialBytes
              + ". Search in several experiments.");
    }
    return warnings;
  }

  ObjectNode write(String name, Placement placement) {
    ObjectNode experiment = ExperimentView.KIND.blank();
    ObjectNode metadata = experiment.putObject("metadata").put("name", name);
    // Katib finds an experiment's trials by its name and labels, in every namespace.
    ObjectNode labels = metadata.putObject("labels").put(Annotations.KEY, key);
    settings
        .delivery()
        .pod()
        .labels()
        .forEachEntry(
            (label, value) -> {
              if (!label.startsWith(PodTemplate.KUEUE)) {
                labels.set(label, value);
              }
            });
    ObjectNode encoded = Json.object();
    study
        .dimensions()
        .forEach(each -> encoded.put(each.name(), encoding(each).name().toLowerCase(Locale.ROOT)));
    ObjectNode marks =
        metadata
            .putObject("annotations")
            .put(Annotations.FORMAT, Integer.toString(Annotations.FORMAT_VERSION))
            .put(Annotations.KEY, key)
            .put(Annotations.BUNDLE, placement.bundleId())
            .put(Annotations.DELIVERY, placement.inImage() ? Annotations.IN_IMAGE : "volume")
            .put(Annotations.SERVICE, ownService ? Annotations.OWN_SERVICE : "katib")
            .put(Annotations.ENCODING, encoded.toString())
            .put(Annotations.SPEC, StoredSpec.toJson(ObjectiveSecret.blanked(study)));
    if (placement.claim() != null) {
      marks.put(Annotations.CLAIM, placement.claim());
    }
    if (placement.claimIsForOneNode()) {
      marks.put(Annotations.ONE_NODE, "true");
    }

    ObjectNode spec = experiment.putObject("spec");
    spec.setAll(Budgets.fields(budget()));
    spec.put(
        "resumePolicy",
        switch (settings.resumePolicy()) {
          case NEVER -> "Never";
          case LONG_RUNNING -> "LongRunning";
          case FROM_VOLUME -> "FromVolume";
        });
    objective(spec.putObject("objective"));
    ObjectNode algorithm = spec.putObject("algorithm").put("algorithmName", listedAs);
    Map<String, String> sent = new LinkedHashMap<>(study.algorithm().settings());
    if (ownService) {
      sent.put(Suggester.KEY, key);
    }
    sent.forEach(
        (setting, value) ->
            algorithm
                .withArray("/algorithmSettings")
                .addObject()
                .put("name", setting)
                .put("value", value));
    // Before Push there was None, which also adds no sidecar. The trial pushes all the same.
    spec.withObject("/metricsCollectorSpec/collector").put("kind", modern ? "Push" : "None");
    study.dimensions().forEach(each -> spec.withArray("/parameters").add(parameter(each)));
    if (study.protocol().repeats() > 1) {
      spec.withArray("/parameters")
          .add(
              parameter(
                  new Dimension(
                      Protocol.REPEAT_PARAMETER,
                      Dimension.Kind.INT,
                      0,
                      study.protocol().repeats() - 1,
                      1.0,
                      false,
                      List.of())));
    }
    template(spec.putObject("trialTemplate"), name, placement);
    return experiment;
  }

  private Budget budget() {
    return ownService ? Budgets.forOwnService(study) : study.budget();
  }

  private StockService stock() {
    return Algorithms.stockService(study.algorithm().name());
  }

  private ObjectNode parameter(Dimension dimension) {
    ObjectNode parameter = encoding(dimension).parameter(dimension, modern);
    // Katib's hyperband reads a list of numbers as integers, and hangs on any other.
    return !ownService
            && stock() == StockService.HYPERBAND
            && parameter.get("feasibleSpace").has("list")
        ? parameter.put("parameterType", "categorical")
        : parameter;
  }

  private void objective(ObjectNode objective) {
    Goal goal = study.goal();
    objective
        .put("type", goal.maximize() ? "maximize" : "minimize")
        .put("objectiveMetricName", goal.metric());
    // Katib would take the value of a stopped, infeasible or lucky trial for reaching it.
    if (goal.target() != null
        && !(ownService
            && ((goal.countsLatest() && study.stopping() != null)
                || !goal.constraints().isEmpty()
                || study.protocol().repeats() > 1))) {
      objective.put("goal", goal.target());
    }
    for (String metric : declared(study)) {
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

  private void template(ObjectNode template, String experiment, Placement placement) {
    template.put("primaryContainerName", PodOptions.CONTAINER).put("retain", settings.retain());
    ArrayNode parameters = template.putArray("trialParameters");
    for (Dimension each : study.dimensions()) {
      String name = TrialPod.parameterName(parameters.size());
      parameters.addObject().put("name", name).put("reference", each.name());
    }
    if (study.protocol().repeats() > 1) {
      parameters
          .addObject()
          .put("name", TrialPod.REPEAT_PARAMETER)
          .put("reference", Protocol.REPEAT_PARAMETER);
    }
    parameters
        .addObject()
        .put("name", TrialPod.TRIAL_NAME_PARAMETER)
        .put("reference", "${trialSpec.Name}");
    template.set(
        "trialSpec",
        TrialJob.of(study, TrialPod.of(study, key, experiment, placement, settings), modern));
  }

  private Encoding encoding(Dimension dimension) {
    return ownService ? Encoding.REAL : Encoding.forStock(dimension, study.algorithm(), modern);
  }
}
