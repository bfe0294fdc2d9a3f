package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** A PersistentVolumeClaim. */
public final class Claim extends KubeObject {
  Claim(JsonNode json) {
    super(json);
  }

  public List<String> accessModes() {
    return items("/spec/accessModes").map(JsonNode::asText).toList();
  }

  public String storageClass() {
    return text("/spec/storageClassName");
  }

  public boolean isBound() {
    return text("/status/phase").equals("Bound");
  }
}
