package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.spec.KatibRules;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A Katib Suggestion: the trials that an experiment has asked for and been given. */
final class SuggestionView extends KubeObject {
  static final Kind<SuggestionView> KIND =
      new Kind<>(KatibRules.API_VERSION, "Suggestion", SuggestionView::new);

  /** The label of its service's pods. */
  static final String LABEL = "katib.kubeflow.org/suggestion";

  /** Stands for one that Katib has not made yet. */
  static final SuggestionView NONE = new SuggestionView(Json.MAPPER.missingNode());

  SuggestionView(JsonNode json) {
    super(json);
  }

  static SuggestionView of(Kube kube, String experiment) {
    return requireNonNullElse(kube.get(KIND, experiment), NONE);
  }

  boolean exists() {
    return !json.isMissingNode();
  }

  int given() {
    return json.at("/status/suggestions").size();
  }

  /** Returns whether Katib wants more trials than its service has given. */
  boolean isUnanswered() {
    return json.at("/spec/requests").asInt() > given();
  }

  /** Returns each trial's place, by its name. */
  Map<String, Integer> order() {
    Map<String, Integer> order = new HashMap<>();
    items("/status/suggestions")
        .forEach(each -> order.put(each.path("name").asText(), order.size()));
    return order;
  }

  List<Map<String, String>> assignments() {
    return items("/status/suggestions")
        .map(each -> TrialView.assignments(each.path("parameterAssignments")))
        .toList();
  }
}
