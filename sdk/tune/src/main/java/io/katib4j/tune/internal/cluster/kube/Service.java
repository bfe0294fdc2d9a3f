package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;

/** Where a Service leads. */
public final class Service extends KubeObject {
  Service(JsonNode json) {
    super(json);
  }

  public Map<String, String> selector() {
    return strings("/spec/selector");
  }

  /** Returns the pods' port behind one of its own. */
  public int targetOf(int port) {
    return items("/spec/ports")
        .filter(each -> each.path("port").asInt() == port)
        .mapToInt(each -> each.path("targetPort").asInt(port))
        .findFirst()
        .orElse(port);
  }
}
