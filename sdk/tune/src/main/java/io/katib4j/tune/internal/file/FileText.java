package io.katib4j.tune.internal.file;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.node.TextNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Writes a search file, and the schema of all of them. */
public final class FileText {
  private static final Pattern PLAIN =
      Pattern.compile(
          "(?!(?i:y|n|yes|no|on|off|null)$|(?:True|TRUE|False|FALSE)$)[A-Za-z_/][\\w./-]*|\\d+(m?s|Mi)");

  /** JSON leaves these as they are, but YAML or a terminal would not. */
  private static final Pattern UNSAFE =
      Pattern.compile("[\\x7f-\\x9f\\u2028\\u2029\\ufeff\\ufffe\\uffff]");

  private FileText() {}

  /** Returns a study as a file. {@code beside} has the keys that a study does not hold. */
  public static String of(Study study, Map<String, ?> beside) {
    List<Key<?>> keys = new ArrayList<>(Keys.all());
    if (study.goal().maximize()) {
      // The first objective in a file is the one that the winner follows.
      List<String> names = keys.stream().map(Key::name).toList();
      Collections.swap(keys, names.indexOf("minimize"), names.indexOf("maximize"));
    }
    StringBuilder text = new StringBuilder();
    for (Key<?> key : keys) {
      Object value =
          beside.containsKey(key.name()) ? beside.get(key.name()) : key.getter().get(study);
      if (key.shape() == Key.Shape.NAMED && value instanceof Map<?, ?> entries) {
        text.append(entries.isEmpty() ? "" : key.name() + ":\n");
        entries.forEach((name, each) -> text.append("  " + flow(name) + ": " + flow(each) + "\n"));
      } else if (value != null && !value.equals(List.of())) {
        text.append(key.name() + ": " + flow(value) + "\n");
      }
    }
    return text.toString();
  }

  /** Returns the JSON Schema of a search file. */
  public static String schema() {
    Map<String, Object> keys = new LinkedHashMap<>();
    Keys.all().forEach(key -> keys.put(key.name(), key.schema()));
    Map<String, Object> root = new LinkedHashMap<>(Form.fields(keys));
    root.put("$schema", "http://json-schema.org/draft-07/schema#");
    return Json.MAPPER
            .copy()
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .valueToTree(root)
            .toPrettyString()
        + "\n";
  }

  private static String flow(Object value) {
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(each -> flow(each.getKey()) + ": " + flow(each.getValue()))
          .collect(joining(", ", "{", "}"));
    } else if (value instanceof List<?> list) {
      return list.stream().map(FileText::flow).collect(joining(", ", "[", "]"));
    } else if (value instanceof Double number) {
      return Dimension.plain(number);
    }
    String text =
        value instanceof Enum<?> word ? word.name().toLowerCase(Locale.ROOT) : value.toString();
    return value instanceof Number || PLAIN.matcher(text).matches()
        ? text
        : UNSAFE
            .matcher(TextNode.valueOf(text).toString())
            .replaceAll(
                found -> String.format(Locale.ROOT, "\\\\u%04x", (int) found.group().charAt(0)));
  }
}
