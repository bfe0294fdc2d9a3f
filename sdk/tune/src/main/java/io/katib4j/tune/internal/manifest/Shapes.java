package io.katib4j.tune.internal.manifest;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.batch.v1.JobSchedulingConfiguration;
import io.katib4j.internal.Names;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Checks field names and value types against a record of {@link Schema} or a Kubernetes model. */
final class Shapes {
  private static final Pattern QUANTITY =
      Pattern.compile("[-+]?(\\d++\\.?\\d*+|\\.\\d++)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\\d++)?");

  private final Problems problems;
  private final boolean inJob;

  /** Makes a check. Katib passes over unknown fields of its own, and refuses those of a Job. */
  Shapes(Problems problems, boolean inJob) {
    this.problems = problems;
    this.inJob = inJob;
  }

  void check(Value value, Type type) {
    JsonNode json = value.json();
    if (!value.exists() || type == Object.class || problems.isFull()) {
      return;
    }
    if (type instanceof ParameterizedType generic) {
      boolean list = generic.getRawType() == List.class;
      if (expect(value, list ? json.isArray() : json.isObject(), list ? "a list" : "a mapping")) {
        value
            .keys()
            .values()
            .forEach(each -> check(each, generic.getActualTypeArguments()[list ? 0 : 1]));
      }
    } else if (type == String.class) {
      expect(
          value,
          json.isTextual(),
          json.isContainerNode() ? "text" : "text. Quote it: " + Names.quote(value.text()));
    } else if (type == Integer.class || type == Long.class) {
      expect(
          value,
          type == Long.class ? json.isIntegralNumber() : value.whole() != null,
          "a whole number, with no quotes");
    } else if (type == Double.class) {
      expect(value, json.isNumber(), "a number, with no quotes");
    } else if (type == Boolean.class) {
      expect(value, json.isBoolean(), "true or false, with no quotes");
    } else if (type == IntOrString.class) {
      expect(value, json.isTextual() || value.whole() != null, "a whole number or a name");
    } else if (type == Quantity.class) {
      expect(
          value,
          json.isNumber() || QUANTITY.matcher(value.text()).matches(),
          "a quantity such as 500m or 2Gi");
    } else if (expect(value, json.isObject(), "a mapping")) {
      object(value, fields((Class<?>) type));
    }
  }

  private void object(Value value, Map<String, Type> fields) {
    value
        .keys()
        .forEach(
            (name, child) -> {
              Type type = fields.get(name);
              if (type != null) {
                check(child, type);
                if (inJob) {
                  JobRules.survivesRewriting(name, child, type, problems);
                }
              } else if (!fields.isEmpty() && !problems.isFull()) {
                problems.error(
                    child,
                    "is an unknown field, which Katib would "
                        + (inJob ? "refuse." : "ignore.")
                        + hint(name, fields));
              }
            });
  }

  private static String hint(String name, Map<String, Type> fields) {
    for (Map.Entry<String, Type> field : fields.entrySet()) {
      if (field.getValue() instanceof Class<?> inner && fields(inner).containsKey(name)) {
        return " Does it belong under " + field.getKey() + "?";
      }
    }
    String suggestion = Names.suggestion(name, fields.keySet());
    return suggestion.isEmpty() ? " Check its indentation, or remove it." : suggestion;
  }

  private boolean expect(Value value, boolean holds, String wanted) {
    if (!holds) {
      JsonNode json = value.json();
      String found =
          switch (json.getNodeType()) {
            case ARRAY -> "a list";
            case OBJECT -> "a mapping";
            case STRING -> "the text " + Names.quote(value.text());
            case BOOLEAN -> "read as " + json;
            default -> "a number";
          };
      problems.error(value, "is " + found + ", but must be " + wanted + ".");
    }
    return holds;
  }

  private static Map<String, Type> fields(Class<?> type) {
    Map<String, Type> fields = new TreeMap<>();
    for (Field field : type.getDeclaredFields()) {
      JsonProperty property = field.getAnnotation(JsonProperty.class);
      // A Job's scheduling is newer than Katib's Kubernetes types, and its models are not bundled.
      if ((property != null || type.isRecord())
          && field.getType() != JobSchedulingConfiguration.class) {
        fields.put(property != null ? property.value() : field.getName(), field.getGenericType());
      }
    }
    return fields;
  }
}
