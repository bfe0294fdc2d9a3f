package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;

/** A Deployment's state. */
public final class Deployment extends KubeObject {
  Deployment(JsonNode json) {
    super(json);
  }

  public int replicas() {
    return json.at("/spec/replicas").asInt(1);
  }

  public Map<String, String> selector() {
    return strings("/spec/selector/matchLabels");
  }

  /** Returns an annotation of its pods, or nothing. */
  public String podAnnotation(String key) {
    return json.at("/spec/template/metadata/annotations").path(key).asText();
  }
}
