package io.katib4j.tune.internal.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Json;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A place in a document. Looking up what is not there gives an absent value on its parent's line,
 * so rules need no null checks.
 *
 * @param source a scalar as it was written
 * @param keys the fields of a mapping, or the items of a list by their index
 */
public record Value(String path, int line, JsonNode json, String source, Map<String, Value> keys) {
  public Value get(String key) {
    Value child = keys.get(key);
    return child != null
        ? child
        : new Value(childPath(path, key), line, Json.MAPPER.missingNode(), "", Map.of());
  }

  static String childPath(String path, String key) {
    return (path.isEmpty() ? "" : path + ".")
        + (key.matches("[\\w/.-]{1,80}") ? key : Names.quote(key));
  }

  /** Returns whether there is a value. Kubernetes reads null as none. */
  public boolean exists() {
    return !json.isMissingNode() && !json.isNull();
  }

  /** Returns a scalar as text, and anything else as nothing. */
  String text() {
    return json.isNull() ? "" : source;
  }

  /** Returns whether Katib sees no value here: none at all, or empty text. */
  boolean isBlank() {
    return !json.isContainerNode() && text().isEmpty();
  }

  public List<Value> items() {
    return json.isArray() ? List.copyOf(keys.values()) : List.of();
  }

  @Nullable Integer whole() {
    return json.isNumber() && json.canConvertToExactIntegral() && json.canConvertToInt()
        ? json.intValue()
        : null;
  }

  /** Returns this value and all below it. */
  public Stream<Value> all() {
    return Stream.concat(Stream.of(this), keys.values().stream().flatMap(Value::all));
  }
}
