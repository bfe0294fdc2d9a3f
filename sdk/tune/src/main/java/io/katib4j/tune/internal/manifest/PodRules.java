package io.katib4j.tune.internal.manifest;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.katib4j.internal.trial.TrialPlan;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** The rules of a trial's pods, whichever kind of workload makes them. */
final class PodRules {
  private static final String ISTIO = "sidecar.istio.io/inject";

  private PodRules() {}

  static void check(Value spec, Problems problems) {
    Value template = spec.get("trialTemplate");
    Value trial = template.get("trialSpec");
    List<Value> pods =
        trial
            .all()
            .filter(each -> each.keys().containsKey("spec") && !containers(each).isEmpty())
            .toList();
    istio(trial, pods, problems);
    if (!isOfTune(trial)) {
      RankRules.check(spec, problems);
    }
    if (CollectorRules.kind(spec).equals("Push")) {
      if (!isOfTune(trial)) {
        retries(trial, pods, problems);
      }
    }
    primary(template, pods).stream()
        .flatMap(pod -> containers(pod).stream())
        .filter(each -> each.get("name").text().equals(template.get("primaryContainerName").text()))
        .forEach(container -> CommandRules.check(spec, container, problems));
  }

  private static List<Value> containers(Value pod) {
    return pod.get("spec").get("containers").items();
  }

  /** Returns the pods that get the sidecar: the role that the labels name, or else the leader. */
  private static List<Value> primary(Value template, List<Value> pods) {
    List<String> named =
        template.get("primaryPodLabels").keys().values().stream()
            .limit(20)
            .map(Value::text)
            .toList();
    for (List<String> roles :
        List.of(named, List.of("master", "chief", "launcher"), List.of("worker"))) {
      List<Value> found =
          pods.stream()
              .filter(
                  pod ->
                      roles.stream()
                          .anyMatch(
                              role ->
                                  pod.path()
                                      .toLowerCase(Locale.ROOT)
                                      .endsWith("." + role + ".template")))
              .toList();
      if (!found.isEmpty()) {
        return found;
      }
    }
    return pods;
  }

  private static void istio(Value trial, List<Value> pods, Problems problems) {
    List<Value> without = pods.stream().filter(pod -> optOuts(pod).findAny().isEmpty()).toList();
    if (without.isEmpty()) {
      return;
    }
    Set<String> placed = pods.stream().flatMap(PodRules::optOuts).map(Value::path).collect(toSet());
    trial
        .all()
        .map(each -> each.get(ISTIO))
        .filter(each -> each.exists() && !placed.contains(each.path()))
        .forEach(
            value ->
                problems.warning(
                    value,
                    "does nothing there: Istio reads it from the pod template, and its sidecar"
                        + " keeps a trial from completing. Move it to the annotations in "
                        + without.stream()
                            .limit(5)
                            .map(pod -> pod.path() + ".metadata")
                            .collect(joining(" and "))
                        + "."));
  }

  private static Stream<Value> optOuts(Value pod) {
    return Stream.of("annotations", "labels")
        .map(map -> pod.get("metadata").get(map).get(ISTIO))
        .filter(Value::exists);
  }

  /**
   * The trials that tune() writes clear an earlier attempt's rows, and report from rank 0 alone.
   */
  private static boolean isOfTune(Value trial) {
    return trial.all().anyMatch(each -> each.text().equals(TrialPlan.OUTCOME_VARIABLE));
  }

  /** A sidecar reports nothing of a failed attempt, but what an attempt has pushed stays. */
  private static void retries(Value trial, List<Value> pods, Problems problems) {
    String merge =
        " is run again under the same trial name. Katib merges the metrics that both push, so a"
            + " failed attempt's score can win. ";
    Value spec = trial.get("spec");
    if (trial.get("apiVersion").text().equals("batch/v1")) {
      Value limit = spec.get("backoffLimit");
      Value rules = spec.get("podFailurePolicy").get("rules");
      if (!limit.text().equals("0") && rules.items().stream().noneMatch(PodRules::endsOnAnyExit)) {
        problems.warning(
            limit,
            (limit.exists() ? "is " + limit.text() : "is missing")
                + ", so a pod that fails"
                + merge
                + "Set it to 0.");
      }
      rules.items().stream()
          .map(rule -> rule.get("action"))
          .filter(action -> action.text().equals("Ignore"))
          .forEach(
              action ->
                  problems.warning(action, "is Ignore, so such a pod" + merge + "Use FailJob."));
    } else if (!pods.isEmpty() && !spec.get("runPolicy").get("backoffLimit").text().equals("0")) {
      spec.all()
          .map(each -> each.get("restartPolicy"))
          .filter(
              policy ->
                  policy.text().matches("OnFailure|Always|ExitCode")
                      && !policy.path().contains("ontainers["))
          .forEach(
              policy ->
                  problems.warning(
                      policy,
                      "is " + policy.text() + ", so a replica that fails" + merge + "Use Never."));
    }
  }

  private static boolean endsOnAnyExit(Value rule) {
    Value codes = rule.get("onExitCodes");
    return rule.get("action").text().equals("FailJob")
        && codes.get("operator").text().equals("NotIn")
        && codes.get("values").items().stream().allMatch(code -> code.text().equals("0"));
  }
}
