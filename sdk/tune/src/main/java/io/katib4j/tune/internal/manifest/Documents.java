package io.katib4j.tune.internal.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.DocumentStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingEndEvent;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.events.SequenceEndEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** Reads YAML or JSON into values that know their lines, with aliases and merges expanded. */
public final class Documents {
  private static final int MAX_DEPTH = 100;
  private static final int MAX_VALUES = 200_000;
  private static final int MAX_CHARACTERS = 4 * Manifest.MAX_BYTES;

  private final Iterator<Event> events;
  private final Problems problems;
  private final Map<Anchor, Value> anchors = new HashMap<>();
  private int values;
  private long characters;
  private int line = 1;

  private Documents(String text, Problems problems) {
    LoadSettings settings =
        LoadSettings.builder()
            .setBufferSize(text.length() + 1)
            .setCodePointLimit(Manifest.MAX_BYTES)
            .build();
    this.events = new Parse(settings).parseString(text).iterator();
    this.problems = problems;
  }

  public static byte[] bytes(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return bytes(in);
    } catch (IOException e) {
      throw new KatibException(
          "Cannot read " + file + ": " + e + ". Check its path and permissions.", e);
    }
  }

  /** Reads enough to tell that a file is past the limit. */
  public static byte[] bytes(InputStream in) throws IOException {
    return in.readNBytes(Manifest.MAX_BYTES + 1);
  }

  public static List<Value> read(byte[] bytes, Problems problems) {
    if (bytes.length > Manifest.MAX_BYTES) {
      problems.add(
          1,
          true,
          "The file is larger than the limit of " + (Manifest.MAX_BYTES >> 20) + " MiB. Split it.");
      return List.of();
    }
    StringWriter text = new StringWriter();
    try (Reader reader = new YamlUnicodeReader(new ByteArrayInputStream(bytes))) {
      reader.transferTo(text);
    } catch (IOException e) {
      String lossy = new String(bytes, UTF_8);
      problems.add(
          (int) Math.max(1, lossy.substring(0, lossy.indexOf(0xfffd) + 1).lines().count()),
          true,
          "The file is not UTF-8 or UTF-16 text. Save it as UTF-8.");
      return List.of();
    }
    return read(text.toString(), problems);
  }

  /** Returns the documents up to the first fault of syntax, which becomes a problem. */
  static List<Value> read(String text, Problems problems) {
    List<Value> documents = new ArrayList<>();
    // JSON may be indented with tabs, and has none in its strings.
    Documents reader = new Documents(isJson(text) ? text.replace('\t', ' ') : text, problems);
    try {
      while (reader.events.hasNext()) {
        if (reader.events.next() instanceof DocumentStartEvent) {
          documents.add(reader.value(reader.events.next(), "", 0, 0));
        }
      }
    } catch (Unreadable e) {
      problems.add(e.line, true, String.valueOf(e.getMessage()));
    } catch (MarkedYamlEngineException e) {
      syntax(text, e, problems);
    } catch (ReaderException e) {
      int index = Math.max(0, text.indexOf(e.getCodePoint()));
      problems.add(
          (int) text.substring(0, index + 1).lines().count(),
          true,
          String.format(
              Locale.ROOT,
              "YAML cannot hold the character U+%04X. Remove it, and save the file as UTF-8.",
              e.getCodePoint()));
    } catch (YamlEngineException | IllegalArgumentException e) {
      problems.add(
          reader.line,
          true,
          "This is not valid YAML: "
              + Names.quote(String.valueOf(e.getMessage()))
              + ". Check its directives and escapes.");
    }
    return documents;
  }

  private static boolean isJson(String text) {
    try {
      return text.stripLeading().startsWith("{") && Json.MAPPER.readTree(text).isObject();
    } catch (JsonProcessingException e) {
      return false;
    }
  }

  private static void syntax(String text, MarkedYamlEngineException e, Problems problems) {
    int line = e.getProblemMark().map(Mark::getLine).orElse(0);
    String written = text.lines().skip(line).findFirst().orElse("");
    if (written.matches("[ -]*+\t.*")) {
      problems.add(
          line + 1, true, "This line is indented with a tab, which YAML forbids. Use spaces.");
      return;
    }
    problems.add(
        line + 1,
        true,
        "This is not valid YAML: "
            + Names.quote(e.getProblem())
            + e.getContextMark()
                .map(mark -> ", in what starts on line " + (mark.getLine() + 1))
                .orElse("")
            + (text.indexOf(0xa0) >= 0
                ? ". The file has no-break spaces, as text from a web page does. Replace them with"
                    + " spaces."
                : ". Check the indentation, and quote text that holds : # { or [."));
  }

  /** Reads the value that starts with an event. It is placed on its key's line, if it has one. */
  private Value value(Event event, String path, int keyLine, int depth) throws Unreadable {
    line = event.getStartMark().map(mark -> mark.getLine() + 1).orElse(line);
    int at = keyLine > 0 ? keyLine : line;
    if (event instanceof AliasEvent alias) {
      Value target = anchors.get(alias.getAlias());
      if (target == null) {
        throw new Unreadable(
            line,
            "The alias "
                + Names.quote("*" + alias.getAlias())
                + " has no finished anchor before it. Define it first, or quote the text.");
      }
      return copy(target, path, at, depth);
    }
    count(depth, path);
    Value value;
    if (event instanceof ScalarEvent scalar) {
      String text = scalar.getValue();
      characters += text.length();
      boolean typed =
          scalar
              .getTag()
              .map(tag -> tag.matches(".*:(int|float|bool|null)"))
              .orElse(scalar.isPlain());
      value =
          new Value(
              path,
              at,
              typed ? Scalars.resolve(text, line) : TextNode.valueOf(text),
              text,
              Map.of());
    } else {
      value = event instanceof MappingStartEvent ? mapping(path, at, depth) : list(path, at, depth);
    }
    ((NodeEvent) event).getAnchor().ifPresent(anchor -> anchors.put(anchor, value));
    return value;
  }

  private Value list(String path, int at, int depth) throws Unreadable {
    Map<String, Value> items = new LinkedHashMap<>();
    ArrayNode json = Json.MAPPER.createArrayNode();
    for (Event event = events.next(); !(event instanceof SequenceEndEvent); event = events.next()) {
      Value item = value(event, path + "[" + items.size() + "]", 0, depth + 1);
      items.put(Integer.toString(items.size()), item);
      json.add(item.json());
    }
    return new Value(path, at, json, "", items);
  }

  private Value mapping(String path, int at, int depth) throws Unreadable {
    Map<String, Value> fields = new LinkedHashMap<>();
    List<Value> merged = new ArrayList<>();
    for (Event event = events.next(); !(event instanceof MappingEndEvent); event = events.next()) {
      Value key = value(event, path, 0, depth + 1);
      if (key.json().isContainerNode()) {
        throw new Unreadable(
            key.line(),
            "A key here is not text. Quote it, or render the template first if this is {{ ... }}.");
      }
      Value value =
          value(events.next(), Value.childPath(path, key.source()), key.line(), depth + 1);
      if (event instanceof ScalarEvent scalar && scalar.isPlain() && key.source().equals("<<")) {
        merged.addAll(value.json().isArray() ? value.items() : List.of(value));
        continue;
      }
      Value first = fields.putIfAbsent(key.source(), value);
      if (first != null) {
        problems.error(
            value,
            "is a duplicate key: it is also on line "
                + first.line()
                + ", and one would be lost. Remove one.");
      }
    }
    for (Value source : merged) {
      if (!source.json().isObject()) {
        throw new Unreadable(
            source.line(), "Only a mapping can be merged with <<. Point it to one.");
      }
      for (Map.Entry<String, Value> field : source.keys().entrySet()) {
        if (!fields.containsKey(field.getKey())) {
          fields.put(
              field.getKey(),
              copy(
                  field.getValue(),
                  Value.childPath(path, field.getKey()),
                  field.getValue().line(),
                  depth + 1));
        }
      }
    }
    ObjectNode json = Json.object();
    fields.forEach((key, value) -> json.set(key, value.json()));
    return new Value(path, at, json, "", fields);
  }

  /** What an alias brings keeps the lines that it was written on, and gets paths of its own. */
  private Value copy(Value value, String path, int at, int depth) throws Unreadable {
    characters += value.source().length();
    count(depth, path);
    Map<String, Value> children = new LinkedHashMap<>();
    for (Map.Entry<String, Value> child : value.keys().entrySet()) {
      String key = child.getKey();
      characters += key.length();
      children.put(
          key,
          copy(
              child.getValue(),
              value.json().isArray() ? path + "[" + key + "]" : Value.childPath(path, key),
              child.getValue().line(),
              depth + 1));
    }
    return new Value(path, at, value.json(), value.source(), children);
  }

  private void count(int depth, String path) throws Unreadable {
    if (depth > MAX_DEPTH) {
      throw new Unreadable(
          line,
          "The file is nested more than "
              + MAX_DEPTH
              + " levels deep, which is the limit. Flatten it.");
    }
    characters += path.length() / 8;
    if (++values > MAX_VALUES || characters > MAX_CHARACTERS) {
      throw new Unreadable(
          line,
          "With its aliases expanded, the file is past the limit of "
              + MAX_VALUES
              + " values or "
              + (MAX_CHARACTERS >> 20)
              + " MiB. Use fewer aliases, or split it.");
    }
  }
}
