package io.katib4j.tune.internal.stored;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.Protocol;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How records are stored: by their components, so that renaming one changes the format. Readers
 * pass over unknown fields, and need every known one that is not {@link #OPTIONAL}.
 */
public final class Formats {
  private static final ObjectMapper READER =
      Json.MAPPER
          .copy()
          .setDefaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL))
          .enable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  /**
   * The value of each field that may be missing, and is left out when it has that. A field that is
   * added to a stored record belongs here, or earlier formats no longer open.
   */
  private static final ObjectNode OPTIONAL = Json.object();

  static {
    Stream.of("step", "target", "maxFailedTrials", "timeMillis", "trialTimeoutMillis")
        .forEach(OPTIONAL::putNull);
    Stream.of("stopping", "cpu", "memoryBytes", "patience", "command", "cost")
        .forEach(OPTIONAL::putNull);
    Stream.of("further", "constraints", "priors", "metricPatterns").forEach(OPTIONAL::putArray);
    OPTIONAL.put("workers", 1).put("reuseJvms", false).put("task", 0);
    Stream.of("when", "guesses").forEach(OPTIONAL::putObject);
    OPTIONAL.set("protocol", Json.tree(Protocol.PLAIN));
  }

  private Formats() {}

  /** Refuses a format that is newer than this release reads. */
  public static void check(String subject, int version, int newest) {
    if (version > newest) {
      throw new KatibException(
          "Cannot open "
              + subject
              + ": it is in format version "
              + version
              + ", and this Katib4j reads up to version "
              + newest
              + ". Upgrade Katib4j. The experiment is unchanged.");
    }
  }

  static ObjectNode write(Record value) {
    ObjectNode json = (ObjectNode) Json.tree(value);
    prune(json, READER.constructType(value.getClass()));
    return json;
  }

  static JsonNode parse(String json) throws IOException {
    try {
      return READER.readValue(json, JsonNode.class);
    } catch (JsonProcessingException e) {
      throw new IOException(e.getOriginalMessage(), e);
    }
  }

  static <T extends Record> T read(JsonNode json, Class<T> type) throws IOException {
    complete("", json, READER.constructType(type));
    try {
      return need("content", READER.treeToValue(json, type));
    } catch (JsonProcessingException e) {
      throw new IOException(e.getOriginalMessage(), e);
    }
  }

  static <T> T need(String field, @Nullable T value) throws IOException {
    if (value == null) {
      throw new IOException("it has no " + field);
    }
    return value;
  }

  static void possible(String field, boolean holds) throws IOException {
    if (!holds) {
      throw new IOException("its " + field + " is impossible");
    }
  }

  private static void prune(JsonNode json, JavaType type) {
    if (type.isContainerType()) {
      json.forEach(each -> prune(each, type.getContentType()));
    } else if (type.isRecordType() && json instanceof ObjectNode fields) {
      for (RecordComponent each : type.getRawClass().getRecordComponents()) {
        if (fields.path(each.getName()).equals(OPTIONAL.get(each.getName()))) {
          fields.remove(each.getName());
        }
        prune(fields.path(each.getName()), READER.constructType(each.getGenericType()));
      }
    }
  }

  /** Puts the optional fields back. Jackson would take a missing number for 0. */
  private static void complete(String path, JsonNode json, JavaType type) throws IOException {
    if (type.isContainerType()) {
      for (JsonNode each : json) {
        complete(path, each, type.getContentType());
      }
    } else if (type.isRecordType() && json instanceof ObjectNode fields) {
      for (RecordComponent each : type.getRawClass().getRecordComponents()) {
        String name = each.getName();
        String field = path.isEmpty() ? name : path + "." + name;
        if (!fields.hasNonNull(name)) {
          fields.set(name, need(field, OPTIONAL.get(name)).deepCopy());
        }
        complete(field, fields.path(name), READER.constructType(each.getGenericType()));
      }
    } else if (type.isEnumType()
        && Stream.of(type.getRawClass().getEnumConstants())
            .noneMatch(each -> each.toString().equals(json.asText()))) {
      throw new IOException(
          "its " + path + " is " + json.asText() + ", which this Katib4j does not know");
    }
  }
}
