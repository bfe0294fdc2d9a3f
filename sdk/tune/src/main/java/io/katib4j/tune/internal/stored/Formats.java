package io.katib4j.tune.internal.stored;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What all readers of stored records share. They pass over unknown fields. */
public final class Formats {
  private static final ObjectMapper READER =
      Json.MAPPER
          .copy()
          .setDefaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL))
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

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

  static <T> T read(String json, Class<T> type) throws IOException {
    try {
      return need("content", READER.readValue(json, type));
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

  static <E extends Enum<E>> E constant(String field, @Nullable String name, Class<E> type)
      throws IOException {
    try {
      return Enum.valueOf(type, need(field, name));
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "its " + field + " is " + name + ", which this Katib4j does not know", e);
    }
  }
}
