package io.katib4j.tune.internal.file;

import com.fasterxml.jackson.databind.node.TextNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Names;
import io.katib4j.internal.program.Program;
import io.katib4j.tune.ManifestProblem;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.manifest.Documents;
import io.katib4j.tune.internal.manifest.Problems;
import io.katib4j.tune.internal.manifest.Value;
import io.katib4j.tune.internal.search.StudyCheck;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A search file with the flags that override it, and the spec that they make. */
public final class SearchFile {
  private final Problems problems = new Problems();
  private final Map<String, Value> values = new LinkedHashMap<>();
  private final @Nullable Path file;
  private List<String> command = List.of();
  private Path directory;

  /** Reads a file's bytes. With no file, paths start in the working directory. */
  public SearchFile(@Nullable Path file, byte[] bytes) {
    this.file = file;
    directory =
        file == null
            ? Path.of("").toAbsolutePath()
            : file.toAbsolutePath().resolveSibling("").normalize();
    for (Value document : Documents.read(bytes, problems)) {
      if (document.exists() && (!values.isEmpty() || !document.json().isObject())) {
        problems.add(
            document.line(),
            true,
            "A search file is one mapping of keys, such as name and parameters. Remove what starts"
                + " here, or put a plain space after each colon.");
      }
      values.putAll(document.keys());
    }
  }

  public static SearchFile read(Path file) {
    return new SearchFile(file, Documents.bytes(file));
  }

  /** Returns whether it is meant as a search, and not as a Kubernetes object. */
  public boolean isSearch() {
    return Stream.of("kind", "apiVersion", "spec").noneMatch(values::containsKey)
        && Keys.all().stream().map(Key::name).anyMatch(values::containsKey);
  }

  /** Takes a flag's value. It replaces the file's value, list or entry of that name. */
  public void override(String key, Key.Shape shape, String flag, String text) {
    if (key.matches("m..imize")) {
      values
          .entrySet()
          .removeIf(each -> each.getKey().matches("m..imize") && each.getValue().line() > 0);
    }
    Value old = values.get(key);
    Map<String, Value> entries =
        new LinkedHashMap<>(
            old == null || (shape == Key.Shape.MANY && old.line() > 0) ? Map.of() : old.keys());
    Value given = flag(flag, text);
    if (shape == Key.Shape.ONE) {
      values.put(key, given);
    } else if (shape == Key.Shape.MANY) {
      entries.put(Integer.toString(entries.size()), given);
      values.put(key, new Value(flag, 0, Json.MAPPER.createArrayNode(), "", entries));
    } else {
      attempt(
          given,
          () -> {
            String[] parts = text.split("=", 2);
            Form.require(parts.length == 2, given, "NAME=VALUE.");
            String name = parts[0].strip();
            Value value = flag(flag + " " + name, parts[1]);
            if (key.equals("parameters")) {
              Value replaced = entries.getOrDefault(name, given);
              if (entries.containsKey(name) && replaced.line() == 0) {
                throw new Form.Mistake(value, "is given twice. Remove one.");
              }
              value = Searches.ofFlag(value, replaced);
            }
            entries.put(name, value);
            values.put(key, new Value(flag, 0, Json.object(), "", entries));
          });
    }
  }

  /**
   * Returns the spec. {@code startFrom} adds an experiment by its name.
   *
   * @throws IllegalArgumentException with every problem and its line
   */
  public TuneSpec spec(BiConsumer<TuneSpec.Builder, String> startFrom) {
    Optional<TuneSpec> spec = build(System::getenv, startFrom);
    StudyCheck.refuse(
        file == null ? "The search" : "The search in " + file,
        problems.byLine().stream()
            .map(each -> (each.line() > 0 ? "line " + each.line() + ": " : "") + each.message())
            .toList());
    return spec.orElseThrow();
  }

  /**
   * Returns its problems. Variables and earlier experiments belong to the place where it runs, and
   * are not looked up.
   */
  public List<ManifestProblem> check() {
    if (build(name -> "", (spec, name) -> {}).isPresent() && !command.isEmpty()) {
      Value root = root();
      Value parameters = root.get("parameters");
      List<String> names = new ArrayList<>(parameters.keys().keySet());
      List<String> conditional =
          names.stream()
              .filter(name -> !parameters.get(name).get("when").keys().isEmpty())
              .toList();
      names.addAll(root.get("constant").keys().keySet());
      Value at = root.get("command");
      attempt(
          at,
          () ->
              problems.errors(
                  at,
                  new Program(command)
                      .problems(names, conditional, root.get("file").keys().keySet())));
    }
    return problems.byLine();
  }

  /** Returns the words of its command, or none, once the spec is made. */
  public List<String> command() {
    return command;
  }

  /** Returns where its command runs, once the spec is made. */
  public Path directory() {
    return directory;
  }

  private Optional<TuneSpec> build(
      Function<String, @Nullable String> variables,
      BiConsumer<TuneSpec.Builder, String> startFrom) {
    if (values.isEmpty() && !problems.byLine().isEmpty()) {
      return Optional.empty();
    }
    Keys keys = new Keys(directory, variables, startFrom);
    Map<String, Key<?>> table = new LinkedHashMap<>();
    keys.table().forEach(key -> table.put(key.name(), key));
    Value root = root();
    TuneSpec.Builder spec = TuneSpec.builder(root.get("name").source());
    values.forEach(
        (name, value) ->
            attempt(
                value,
                () -> {
                  Form.requireKnown(name, value, table.keySet());
                  Objects.requireNonNull(table.get(name)).apply(value, spec, this::attempt);
                }));
    attempt(root.get("algorithm"), () -> spec.algorithm(keys.algorithm()));
    if (problems.byLine().isEmpty()) {
      require("The experiment has no name. Give it one.", "name");
      require("There is nothing to search. Add parameters to the file, or give -p.", "parameters");
      require(
          "There is no objective. Add minimize or maximize to the file, or give --minimize or"
              + " --maximize.",
          "minimize",
          "maximize");
    }
    command = keys.command;
    directory = keys.directory;
    try {
      return problems.byLine().isEmpty() ? Optional.of(spec.build()) : Optional.empty();
    } catch (IllegalArgumentException e) {
      Stream.of(String.valueOf(e.getMessage()).split("\n  - ", -1))
          .skip(1)
          .forEach(each -> problems.add(lineOf(each), true, each));
      return Optional.empty();
    }
  }

  private void require(String message, String... anyOf) {
    if (Stream.of(anyOf).noneMatch(values::containsKey)) {
      problems.add(root().line(), true, message);
    }
  }

  private void attempt(Value at, Runnable step) {
    try {
      if (!problems.isFull()) {
        step.run();
      }
    } catch (Form.Mistake e) {
      problems.add(e.line, true, String.valueOf(e.getMessage()));
    } catch (IllegalArgumentException | KatibException e) {
      problems.add(at.line(), true, at.path() + ": " + e.getMessage());
    }
  }

  /**
   * Finds what a sentence of the builder is about: the first key that it names, and in that the
   * first name that it quotes.
   */
  private int lineOf(String problem) {
    if (!problems.affords(10.0 * root().all().count() * problem.length())) {
      return root().line();
    }
    String words = problem.replaceAll("\"[^\"]*\"|[- ]", "").toLowerCase(Locale.ROOT);
    Value key =
        first(
                values.entrySet().stream(),
                name -> words.indexOf(name.toLowerCase(Locale.ROOT).replaceFirst("s$", "")))
            .orElse(root());
    return first(
            key.all()
                .flatMap(
                    at ->
                        Stream.concat(
                            at.keys().entrySet().stream(), Stream.of(Map.entry(at.source(), at)))),
            name -> name.isEmpty() ? -1 : problem.indexOf(Names.quote(name)))
        .orElse(key)
        .line();
  }

  private static Optional<Value> first(
      Stream<Map.Entry<String, Value>> named, Function<String, Integer> place) {
    return named
        .filter(each -> place.apply(each.getKey()) >= 0)
        .min(Map.Entry.comparingByKey(Comparator.comparing(place)))
        .map(Map.Entry::getValue);
  }

  private Value root() {
    return new Value("", file == null ? 0 : 1, Json.object(), "", values);
  }

  private static Value flag(String path, String text) {
    return new Value(path, 0, TextNode.valueOf(text), text, Map.of());
  }
}
