package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;

/** Something that happened to an object. */
public final class Event extends KubeObject {
  Event(JsonNode json) {
    super(json);
  }

  public String subjectKind() {
    return text("/involvedObject/kind");
  }

  public String subject() {
    return text("/involvedObject/name");
  }

  public String reason() {
    return text("/reason");
  }

  public String message() {
    return text("/message");
  }

  public int count() {
    return json.path("count").asInt();
  }

  /** Returns when it last happened. */
  public long lastMillis() {
    return Math.max(millis("/lastTimestamp"), createdMillis());
  }

  @Override
  public String toString() {
    return String.join(
        " ",
        Instant.ofEpochMilli(lastMillis()).toString(),
        text("/type"),
        subjectKind(),
        subject(),
        reason(),
        message());
  }
}
