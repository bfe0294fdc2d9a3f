package io.katib4j.tune.internal.manifest;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.HTTPGetAction;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import java.util.Map;

/**
 * The fields of an Experiment and their types, for {@link Shapes}. Nothing is ever made of these.
 */
final class Schema {
  private Schema() {}

  record Root(String apiVersion, String kind, ObjectMeta metadata, Spec spec, Object status) {}

  record Spec(
      List<Parameter> parameters,
      Aim objective,
      Service algorithm,
      Service earlyStopping,
      Template trialTemplate,
      Integer parallelTrialCount,
      Integer maxTrialCount,
      Integer maxFailedTrialCount,
      Metrics metricsCollectorSpec,
      Nas nasConfig,
      String resumePolicy) {}

  record Parameter(String name, String parameterType, Feasible feasibleSpace) {}

  record Feasible(String min, String max, String step, List<String> list, String distribution) {}

  record Aim(
      String type,
      Double goal,
      String objectiveMetricName,
      List<String> additionalMetricNames,
      List<Setting> metricStrategies) {}

  record Service(String algorithmName, List<Setting> algorithmSettings) {}

  record Setting(String name, String value) {}

  record Template(
      Boolean retain,
      Map<String, Object> trialSpec,
      Stored configMap,
      List<Placeholder> trialParameters,
      Map<String, String> primaryPodLabels,
      String primaryContainerName,
      String successCondition,
      String failureCondition) {}

  record Stored(String configMapName, String configMapNamespace, String templatePath) {}

  record Placeholder(String name, String description, String reference) {}

  record Metrics(Source source, Gatherer collector) {}

  record Source(HTTPGetAction httpGet, Location fileSystemPath, Formats filter) {}

  record Location(String path, String kind, String format) {}

  record Formats(List<String> metricsFormat) {}

  record Gatherer(String kind, Container customCollector) {}

  record Nas(Graph graphConfig, List<Operation> operations) {}

  record Graph(Integer numLayers, List<Integer> inputSizes, List<Integer> outputSizes) {}

  record Operation(String operationType, List<Parameter> parameters) {}
}
