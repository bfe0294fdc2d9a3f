package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.KatibException;
import io.katib4j.tune.MetricStrategy;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.KatibRules;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A Katib Experiment, whoever made it. */
final class ExperimentView extends KubeObject {
  static final Kind<ExperimentView> KIND =
      new Kind<>(KatibRules.API_VERSION, "Experiment", ExperimentView::new);

  /** The label by which Katib ties Trials and pods to their Experiment. */
  static final String LABEL = "katib.kubeflow.org/experiment";

  ExperimentView(JsonNode json) {
    super(json);
  }

  /** Returns whether {@code tune()} made it. */
  boolean isOurs() {
    return !key().isEmpty();
  }

  boolean hasOwnService() {
    return annotation(Annotations.SERVICE).equals(Annotations.OWN_SERVICE);
  }

  /** Returns whether its trials talk to a host, as they do from format 3 on. */
  boolean hasHost() {
    return format() >= 3;
  }

  /** Returns whether a Secret has its objective and variables, as from format 4 on. */
  boolean isSealed() {
    return format() >= 4;
  }

  /** Returns whether it has a pod of ours: a host, or in format 2 the suggestion service's. */
  boolean hasPod() {
    return hasHost() || hasOwnService();
  }

  KatibException outdated(String action) {
    return new KatibException(
        "Cannot "
            + action
            + " the experiment "
            + name()
            + ": it runs the jars of an earlier release (format "
            + format()
            + "). Do that with that release, or tune again with startFrom(its result) and delete"
            + " it.");
  }

  /** Returns whether its trials' point logs are on a claim. */
  boolean hasLogsOnClaim() {
    return hasHost() && ownPod().claim() != null;
  }

  /** Returns whether its host has no Job and no Service. */
  boolean hasBarePod() {
    return !annotation(Annotations.BARE).isEmpty();
  }

  /** Returns the name of the objects of an experiment's host. */
  static String hostName(String experiment) {
    return experiment + "-katib4j";
  }

  /** Returns whether Katib keeps the suggestion service after the end. */
  boolean isLongRunning() {
    return text("/spec/resumePolicy").equals("LongRunning");
  }

  String key() {
    return annotation(Annotations.KEY);
  }

  /** Returns the version of our annotations, or 0 if it has none. */
  int format() {
    return (int) number(Annotations.FORMAT);
  }

  /** Returns when it was stopped, or 0 if it is not. */
  long stoppedMillis() {
    return number(Annotations.STOPPED);
  }

  long pausedMillis() {
    return number(Annotations.PAUSED);
  }

  /** Returns the time budget that it was given after its start, or 0. */
  long changedTimeMillis() {
    return number(Annotations.TIME_BUDGET);
  }

  String algorithm() {
    return text("/spec/algorithm/algorithmName");
  }

  /** Returns the name of its suggestion service's Deployment and Service. */
  String serviceName() {
    return name() + "-" + algorithm();
  }

  /** Returns the three counts as Katib has them. */
  Budget budget() {
    JsonNode spec = json.path("spec");
    return new Budget(
        spec.path("maxTrialCount").asInt(Integer.MAX_VALUE),
        spec.path("parallelTrialCount").asInt(3),
        spec.hasNonNull("maxFailedTrialCount") ? spec.get("maxFailedTrialCount").asInt() : null);
  }

  Goal goal() {
    JsonNode objective = json.at("/spec/objective");
    Map<String, MetricStrategy> strategies = new HashMap<>();
    for (JsonNode each : objective.path("metricStrategies")) {
      Arrays.stream(MetricStrategy.values())
          .filter(strategy -> strategy.name().equalsIgnoreCase(each.path("value").asText()))
          .forEach(strategy -> strategies.put(each.path("name").asText(), strategy));
    }
    return new Goal(
        objective.path("objectiveMetricName").asText(),
        objective.path("type").asText().equals("maximize"),
        objective.hasNonNull("goal") ? objective.get("goal").asDouble() : null,
        objective.path("additionalMetricNames").valueStream().map(JsonNode::asText).toList(),
        strategies);
  }

  List<Dimension> dimensions() {
    return items("/spec/parameters").map(Dimension::fromKatib).toList();
  }

  /** Returns whether Katib removes the suggestion service at the end, and yet can restart. */
  boolean resumesFromVolume() {
    return text("/spec/resumePolicy").equals("FromVolume");
  }

  boolean retainsJobs() {
    return json.at("/spec/trialTemplate/retain").asBoolean();
  }

  String primaryContainer() {
    return text("/spec/trialTemplate/primaryContainerName");
  }

  /** Returns the labels of the pod that reports, where a trial has several. */
  Map<String, String> primaryPodLabels() {
    return strings("/spec/trialTemplate/primaryPodLabels");
  }

  /** Returns the kind of its trials' workload, or nothing if a ConfigMap holds the template. */
  String workloadKind() {
    return text("/spec/trialTemplate/trialSpec/kind");
  }

  PodTemplate trialPod() {
    return new PodTemplate(json.at("/spec/trialTemplate/trialSpec/spec/template"));
  }

  /**
   * Returns what our own pods are made from. Before format 3 trials had the claim, so those stay
   * with them.
   */
  PodTemplate ownPod() {
    if (!hasHost()) {
      return trialPod();
    }
    String claim = annotation(Annotations.CLAIM);
    PodTemplate apart = trialPod().apart();
    return claim.isEmpty()
        ? apart
        : apart.onClaim(
            claim,
            !annotation(Annotations.DELIVERY).equals(Annotations.IN_IMAGE),
            !annotation(Annotations.ONE_NODE).isEmpty());
  }

  /** Returns where those pods have the bundle. */
  String bundleFolder() {
    return Placement.bundleFolder(ownPod().hasBundleOnClaim(), annotation(Annotations.BUNDLE));
  }

  /** Returns how many trials Katib has counted. */
  int trialCount() {
    return json.at("/status/trials").asInt();
  }

  /**
   * Returns why Katib has ended it, or null if it has not, or has yet to notice a larger budget.
   */
  @Nullable Condition end() {
    Condition end = condition(is("Failed") ? "Failed" : "Succeeded", true);
    return end != null
            && end.reason().contains("MaxTrialsReached")
            && trialCount() < budget().maxTrials()
        ? null
        : end;
  }

  private long number(String mark) {
    String text = annotation(mark);
    if (!text.matches("\\d{0,18}")) {
      throw new KatibException(
          "Cannot read the experiment "
              + name()
              + ": its annotation "
              + mark
              + " is damaged. It must be a whole number.");
    }
    return text.isEmpty() ? 0 : Long.parseLong(text);
  }
}
