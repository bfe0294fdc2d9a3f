package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.stream.Stream;

/** A Job's state. */
public final class Job extends KubeObject {
  Job(JsonNode json) {
    super(json);
  }

  /** Returns whether it has been told to run no pod. */
  public boolean isSuspended() {
    return json.at("/spec/suspend").asBoolean();
  }

  public boolean hasEnded() {
    return Stream.of("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
        .anyMatch(this::is);
  }
}
