package io.katib4j.tune.internal.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.katib4j.internal.Names;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The rules of what a trial runs: a Job, or another kind. */
final class JobRules {

  private static final Map<String, String> VERSIONS =
      Map.of(
          "Job", "batch/v1",
          "TFJob", "kubeflow.org/v1",
          "PyTorchJob", "kubeflow.org/v1",
          "XGBoostJob", "kubeflow.org/v1",
          "MPIJob", "kubeflow.org/v1",
          "TrainJob", "trainer.kubeflow.org/v1alpha1",
          "Workflow", "argoproj.io/v1alpha1",
          "PipelineRun", "tekton.dev/v1");

  /** Fields of a Job whose false or 0 Kubernetes leaves out when it writes them. */
  private static final Pattern DROPS_ZERO =
      Pattern.compile(
          "host(Network|PID|IPC|Port)|stdin(Once)?|tty|readOnly|(initialDelay|timeout|period)Seconds|(success|failure)Threshold");

  /** Fields of a Job that it writes even when they are empty. */
  private static final Pattern KEEPS_EMPTY =
      Pattern.compile("(storage|runtime)ClassName|type|service|apiGroup|containers|sources");

  private JobRules() {}

  static boolean hasDefaultConditions(String kind) {
    return VERSIONS.containsKey(kind) && kind.endsWith("Job");
  }

  static void check(Value template, Problems problems) {
    Value trial = template.get("trialSpec");
    String kind = trial.get("kind").text();
    Value version = trial.get("apiVersion");
    problems.require(trial.get("kind"), "Set it, for example to Job.");
    String expected = VERSIONS.get(kind);
    if (problems.require(version, "Set it; a Job's is batch/v1.")
        && expected != null
        && isWrong(version.text(), expected)) {
      problems.error(
          version,
          "is "
              + Names.quote(version.text())
              + ", but a "
              + kind
              + " is "
              + expected
              + ". Katib would accept it and never start a trial.");
    }
    if (!kind.isEmpty()
        && !version.isBlank()
        && !(expected != null && isWrong(version.text(), expected))
        && !(hasDefaultConditions(kind) && version.text().equals(expected))) {
      problems.warning(
          trial.get("kind"),
          "is "
              + Names.quote(kind)
              + " of "
              + Names.quote(version.text())
              + ", which a stock Katib neither watches nor may create, so no trial would finish."
              + " Make sure that trialResources in katib-config and the controller's ClusterRole"
              + " list it.");
    }
    for (String field : List.of("name", "namespace")) {
      if (!trial.get("metadata").get(field).isBlank()) {
        problems.error(
            trial.get("metadata").get(field), "is set by Katib for each trial. Remove it.");
      }
    }
    if (kind.equals("Job")
        && (version.text().equals("batch/v1") || isWrong(version.text(), "batch/v1"))) {
      job(template, problems);
    } else if (hasDefaultConditions(kind) && !kind.equals("TrainJob")) {
      // Katib's pod webhook refuses each pod that lacks it.
      trial.all().forEach(each -> primary(template, each.get("containers").items(), problems));
    }
  }

  /**
   * Katib's webhook rewrites a Job with Kubernetes' own types, and refuses it if a field changed.
   */
  static void survivesRewriting(String name, Value value, Type type, Problems problems) {
    JsonNode json = value.json();
    boolean empty =
        value.isBlank()
            || (type instanceof ParameterizedType && json.isContainerNode() && json.isEmpty());
    boolean zero =
        (json.isBoolean() || json.isNumber())
            && json.asInt() == 0
            && DROPS_ZERO.matcher(name).matches()
            && !value.path().endsWith(".csi.readOnly");
    if (zero || (empty && !KEEPS_EMPTY.matcher(name).matches())) {
      problems.error(
          value,
          "is "
              + (zero ? json : "empty")
              + ", which is its default, and Katib refuses a Job that spells that out. Remove the"
              + " field.");
    } else if (name.equals("sizeLimit") && !isCanonical(value)) {
      problems.error(
          value,
          "is not in its shortest form, which Katib refuses. Write a whole number of the largest"
              + " unit that fits, such as 1Gi for 1024Mi.");
    }
  }

  private static boolean isCanonical(Value quantity) {
    Matcher parts = Pattern.compile("(\\d{1,18})(\\p{Alpha}*)").matcher(quantity.text());
    if (!quantity.json().isTextual() || !parts.matches()) {
      return false;
    }
    long amount = Long.parseLong(parts.group(1));
    return amount == 0 || amount % (parts.group(2).endsWith("i") ? 1024 : 1000) != 0;
  }

  /** A group that is not known here may have a kind of the same name, as Volcano has Job. */
  private static boolean isWrong(String version, String expected) {
    String group = group(version);
    if (group.equals(group(expected))) {
      return !group.contains(".") && !version.equals(expected);
    }
    return !group.contains(".")
        || VERSIONS.values().stream().anyMatch(known -> group(known).equals(group));
  }

  private static String group(String version) {
    return version.split("/", -1)[0];
  }

  private static void job(Value template, Problems problems) {
    Value job = template.get("trialSpec");
    new Shapes(problems, true).check(job, Job.class);
    Value pod = job.get("spec").get("template");
    Value containers = pod.get("spec").get("containers");
    if (containers.items().isEmpty()) {
      problems.error(containers, "has no container. Add the one that trains.");
      return;
    }
    problems.requireOneOf(pod.get("spec").get("restartPolicy"), "Never", "OnFailure");
    for (Value container : containers.items()) {
      problems.require(container.get("image"), "Name the container's image.");
      Value name = container.get("name");
      if (!name.text().matches("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
          && !name.text().contains("${")
          && (name.isBlank() || NameRules.isObjectName(name.text()))) {
        problems.error(
            name,
            "must be up to 63 lowercase letters, digits and hyphens, or Kubernetes refuses each"
                + " trial's Job. Rename it.");
      }
    }
    primary(template, containers.items(), problems);
  }

  private static void primary(Value template, List<Value> containers, Problems problems) {
    Value primary = template.get("primaryContainerName");
    List<String> names =
        containers.stream().map(each -> each.get("name").text()).distinct().toList();
    if (!primary.isBlank() && !names.isEmpty() && !names.contains(primary.text())) {
      problems.error(
          primary,
          "is "
              + Names.quote(primary.text())
              + ", which no container has in one of the pods, so Katib would refuse that pod. Use"
              + " one of "
              + names.stream().limit(10).map(Names::quote).toList()
              + ".");
    }
  }
}
