package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.CharStreams;
import io.katib4j.KatibException;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;
import org.yaml.snakeyaml.representer.Representer;
import org.yaml.snakeyaml.resolver.Resolver;

/**
 * Kubeconfig files, merged as kubectl does: the first to define a name or the current context wins.
 */
final class Kubeconfig {
  private final Map<String, Map<String, Entry>> kinds =
      Map.of(
          "cluster",
          new LinkedHashMap<>(),
          "user",
          new LinkedHashMap<>(),
          "context",
          new LinkedHashMap<>());
  private String current = "";

  /** A cluster, user or context, with the file that its relative paths start from. */
  record Entry(String kind, String name, Path file, JsonNode fields) {
    String text(String field) {
      return fields.path(field).asText("");
    }

    boolean has(String field) {
      return !text(field).isEmpty();
    }

    Path path(String text) {
      try {
        return file.resolveSibling(text).normalize();
      } catch (InvalidPathException e) {
        throw refused("names " + Names.quote(text) + ", which is no path. Correct it.");
      }
    }

    /** Returns the PEM text in {@code FIELD-data} or in the file {@code FIELD}, or else "". */
    String pem(String field) {
      if (!has(field + "-data")) {
        return has(field) ? read(field) : "";
      }
      String data = text(field + "-data");
      try {
        return data.contains("-----BEGIN")
            ? data
            : new String(Base64.getMimeDecoder().decode(data), UTF_8);
      } catch (IllegalArgumentException e) {
        throw refused("has " + field + "-data that is not base64. Copy it again, whole.");
      }
    }

    /** Reads the file that a field names. */
    String read(String field) {
      Path path = path(text(field));
      try {
        return Kubeconfig.text(path);
      } catch (IOException e) {
        throw refused(
            "has the "
                + field
                + " "
                + path
                + ", which cannot be read ("
                + e
                + "). Correct the path, which starts at the kubeconfig's folder.");
      }
    }

    KatibException refused(String problem) {
      return Logins.refused(this + " " + problem);
    }

    /** Leaves out the fields, which hold secrets. */
    @Override
    public String toString() {
      return "the " + kind + " " + Names.quote(name) + " in " + file;
    }
  }

  Kubeconfig(List<Path> files) {
    for (Path file : files) {
      JsonNode root = parse(file);
      if (current.isEmpty()) {
        current = root.path("current-context").asText("");
      }
      kinds.forEach(
          (kind, entries) -> {
            Set<String> seen = new HashSet<>();
            for (JsonNode item : root.path(kind + "s")) {
              Entry entry =
                  new Entry(
                      kind, item.path("name").asText(""), file.toAbsolutePath(), item.path(kind));
              if (!seen.add(entry.name())) {
                throw entry.refused("is defined twice. Remove one.");
              }
              entries.putIfAbsent(entry.name(), entry);
            }
          });
    }
  }

  /** Returns the current context's name, or "". */
  String current() {
    return current;
  }

  Entry get(String kind, String name) {
    Map<String, Entry> entries = requireNonNull(kinds.get(kind));
    Entry entry = entries.get(name);
    if (entry == null) {
      List<String> known = List.copyOf(entries.keySet());
      throw Logins.refused(
          "the kubeconfig has no "
              + kind
              + " "
              + Names.quote(name)
              + ". It has "
              + known
              + "."
              + Names.suggestion(name, known));
    }
    return entry;
  }

  private static String text(Path file) throws IOException {
    try (Reader reader = new UnicodeReader(Files.newInputStream(file))) {
      return CharStreams.toString(reader);
    }
  }

  private static JsonNode parse(Path file) {
    String problem;
    try {
      JsonNode root = tree(text(file));
      if (root.isObject() || root.isNull()) {
        return root;
      }
      problem = "it is not a mapping";
    } catch (MarkedYAMLException e) {
      // Its whole message quotes the line, which may hold a secret.
      problem = e.getProblem() + " at line " + (e.getProblemMark().getLine() + 1);
    } catch (IOException | YAMLException | IllegalArgumentException e) {
      problem = e.toString();
    }
    throw Logins.refused(
        "the kubeconfig "
            + file
            + " cannot be read: "
            + problem
            + ". Check it with kubectl config view.");
  }

  /** Reads YAML 1.1, as kubectl does, with dates left as text. */
  static JsonNode tree(String text) {
    Resolver resolver =
        new Resolver() {
          @Override
          public void addImplicitResolver(Tag tag, Pattern pattern, String first, int limit) {
            if (!tag.equals(Tag.TIMESTAMP)) {
              super.addImplicitResolver(tag, pattern, first, limit);
            }
          }
        };
    LoaderOptions options = new LoaderOptions();
    options.setCodePointLimit(64 << 20);
    options.setWarnOnDuplicateKeys(false);
    DumperOptions unused = new DumperOptions();
    // JSON may be indented with tabs, and has none in its strings.
    Iterator<Object> documents =
        new Yaml(new SafeConstructor(options), new Representer(unused), unused, options, resolver)
            .loadAll(text.stripLeading().startsWith("{") ? text.replace('\t', ' ') : text)
            .iterator();
    return Json.MAPPER.valueToTree(documents.hasNext() ? documents.next() : null);
  }
}
