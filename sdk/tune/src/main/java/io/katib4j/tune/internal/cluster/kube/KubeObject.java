package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A view of any Kubernetes object. It keeps the whole JSON, so that no field is lost on the way.
 */
public class KubeObject {
  protected final JsonNode json;

  protected KubeObject(JsonNode json) {
    this.json = json;
  }

  public final String name() {
    return text("/metadata/name");
  }

  public final String namespace() {
    return text("/metadata/namespace");
  }

  public final String uid() {
    return text("/metadata/uid");
  }

  /** Returns the uid of its first owner, or nothing. */
  public final String ownerUid() {
    return text("/metadata/ownerReferences/0/uid");
  }

  public final Map<String, String> labels() {
    return strings("/metadata/labels");
  }

  /** Returns a label's value, or nothing. */
  public final String label(String key) {
    return json.at("/metadata/labels").path(key).asText();
  }

  /** Returns an annotation's value, or nothing. */
  public final String annotation(String key) {
    return json.at("/metadata/annotations").path(key).asText();
  }

  public final long createdMillis() {
    return millis("/metadata/creationTimestamp");
  }

  public final boolean isDeleted() {
    return json.at("/metadata/deletionTimestamp").isTextual();
  }

  /** Returns whether a condition of its status is true. */
  public final boolean is(String type) {
    return condition(type, true) != null;
  }

  public final @Nullable Condition condition(String type, boolean status) {
    return items("/status/conditions")
        .filter(
            each ->
                each.path("type").asText().equals(type)
                    && each.path("status").asText().equals(status ? "True" : "False"))
        .findFirst()
        .map(each -> new Condition(each.path("reason").asText(), each.path("message").asText()))
        .orElse(null);
  }

  /** Returns the message of a condition that is true, or nothing. */
  public final String message(String type) {
    Condition condition = condition(type, true);
    return condition == null ? "" : condition.message();
  }

  /** Returns a copy to change and send back. */
  public final ObjectNode edit() {
    return json.deepCopy();
  }

  protected final String text(String path) {
    return json.at(path).asText();
  }

  /** Returns a time in milliseconds, or 0 if there is none. */
  protected final long millis(String path) {
    return json.at(path).isTextual() ? Instant.parse(text(path)).toEpochMilli() : 0;
  }

  protected final Stream<JsonNode> items(String path) {
    return json.at(path).valueStream();
  }

  protected final Map<String, String> strings(String path) {
    Map<String, String> values = new LinkedHashMap<>();
    json.at(path).forEachEntry((key, value) -> values.put(key, value.asText()));
    return values;
  }

  /** Why a condition holds. */
  public record Condition(String reason, String message) {}
}
