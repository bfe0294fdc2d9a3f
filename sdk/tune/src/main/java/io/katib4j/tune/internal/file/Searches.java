package io.katib4j.tune.internal.file;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.katib4j.tune.Search;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.manifest.Value;
import io.katib4j.tune.internal.spec.Dimension;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A parameter's search, as {@code {uniform: [0, 1]}} in a file and as {@code uniform(0,1)} in a
 * flag.
 */
final class Searches {
  private static final Pattern NUMBER =
      Pattern.compile("-?(0|[1-9]\\d{0,99})(\\.\\d{1,99})?([eE][-+]?\\d{1,3})?");
  private static final Pattern CALL = Pattern.compile("(?s)\\s*(\\w+)\\((.*)\\)\\s*");

  /** An unquoted word has no quote at its start and no open bracket, or a comma would cut it. */
  private static final Pattern WORD =
      Pattern.compile(
          "\\G\\s*+(?:\"([^\"]*)\"|'([^']*)'|(?![\"'])(?![\\[({][^,\\])}]*,)([^,]*?))\\s*,");

  private static final Form<Map<String, List<String>>> WHEN = Form.TEXT.some().byName();
  private static final Map<String, Form<Search>> KINDS =
      new TreeMap<>(
          Map.of(
              "uniform",
                  range(
                      Form.NUMBER,
                      3,
                      n ->
                          n.size() == 2
                              ? Search.uniform(n.get(0), n.get(1))
                              : Search.uniform(n.get(0), n.get(1), n.get(2))),
              "logUniform",
                  range(
                      Form.NUMBER,
                      3,
                      n ->
                          n.size() == 2
                              ? Search.logUniform(n.get(0), n.get(1))
                              : Search.logUniform(n.get(0), n.get(1), n.get(2))),
              "integer",
                  range(
                      Form.WHOLE,
                      3,
                      n -> Search.integer(n.get(0), n.get(1), n.size() == 2 ? 1 : n.get(2))),
              "logInteger", range(Form.WHOLE, 2, n -> Search.logInteger(n.get(0), n.get(1))),
              "choice",
                  new Form<>("", Form.TEXT.schema(), Searches::choice).list().map(Search::choice)));

  private static final Map<String, Object> SCHEMAS = schemas();
  static final Form<Search> FORM = new Form<>("SEARCH", Form.fields(SCHEMAS), Searches::read);

  private Searches() {}

  /** Returns a flag's search as a file has it, with the conditions of the one that it replaces. */
  static Value ofFlag(Value flag, Value replaced) {
    Matcher call = CALL.matcher(flag.source());
    String wanted =
        "like 'lr=logUniform(1e-4,1)', 'layers=integer(1,4)' or"
            + " 'widths=choice(\"64,64\",\"128\")'.";
    Form.require(call.matches(), flag, wanted);
    Map<String, Value> words = new LinkedHashMap<>();
    int end = 0;
    for (Matcher word = WORD.matcher(call.group(2) + ","); word.find(); end = word.end()) {
      String plain = word.group(3);
      String text = plain != null ? plain : word.group(word.group(1) != null ? 1 : 2);
      JsonNode type = plain != null ? Json.tree(0) : TextNode.valueOf(text);
      words.put(Integer.toString(words.size()), new Value(flag.path(), 0, type, text, Map.of()));
    }
    Form.require(end > call.group(2).length() && !call.group(2).isBlank(), flag, wanted);
    Map<String, Value> keys = new LinkedHashMap<>(replaced.keys());
    keys.keySet().retainAll(List.of("when"));
    keys.put(
        call.group(1),
        new Value(flag.path() + "=" + call.group(1), 0, Json.MAPPER.createArrayNode(), "", words));
    return new Value(flag.path(), 0, Json.object(), "", keys);
  }

  static Map<String, Object> write(Dimension of, @Nullable String guess) {
    Map<String, Object> keys = new LinkedHashMap<>();
    boolean whole = of.kind() == Dimension.Kind.INT;
    if (of.isChoice()) {
      keys.put(
          "choice",
          of.kind() == Dimension.Kind.DISCRETE
              ? of.choices().stream().map(Typed::new).toList()
              : of.choices());
    } else {
      keys.put(
          whole ? (of.log() ? "logInteger" : "integer") : (of.log() ? "logUniform" : "uniform"),
          of.step() == null || (whole && of.step() == 1)
              ? List.of(of.min(), of.max())
              : List.of(of.min(), of.max(), of.step()));
    }
    if (guess != null) {
      String text = of.isChoice() ? guess : Dimension.plain(Double.parseDouble(guess));
      keys.put("near", of.kind() == Dimension.Kind.CATEGORICAL ? text : new Typed(text));
    }
    keys.put("when", of.when());
    keys.values().remove(Map.of());
    return keys;
  }

  private static Search read(Value at) {
    at.keys().forEach((key, value) -> Form.requireKnown(key, value, SCHEMAS.keySet()));
    List<String> kinds = KINDS.keySet().stream().filter(at.keys()::containsKey).toList();
    Form.require(
        kinds.size() == 1, at, "exactly one of " + KINDS.keySet() + ", as in {uniform: [0, 1]}.");
    Search search = Objects.requireNonNull(KINDS.get(kinds.get(0))).read(at.get(kinds.get(0)));
    if (at.keys().containsKey("near")) {
      search =
          search.near((kinds.contains("choice") ? Form.TEXT : Form.NUMBER).read(at.get("near")));
    }
    return at.keys().containsKey("when") ? when(search, WHEN.read(at.get("when"))) : search;
  }

  private static Search when(Search search, Map<String, List<String>> parents) {
    Search result = search;
    for (var parent : parents.entrySet()) {
      result = result.when(parent.getKey(), parent.getValue());
    }
    return result;
  }

  private static Object choice(Value at) {
    String text = Form.TEXT.read(at);
    Form.require(
        !at.json().isBoolean() || !text.matches("True|TRUE|False|FALSE"),
        at,
        "true or false in lower case, for a flag; or in quotes, to be passed as text.");
    return !at.json().isTextual() && NUMBER.matcher(text).matches() ? new Typed(text) : text;
  }

  private static <T> Form<Search> range(Form<T> number, int most, Function<List<T>, Search> make) {
    return new Form<>(
        "",
        Map.of("type", "array", "items", number.schema(), "minItems", 2, "maxItems", most),
        at -> {
          Form.require(
              at.items().size() >= 2 && at.items().size() <= most,
              at,
              most == 2 ? "[MIN, MAX]." : "[MIN, MAX] or [MIN, MAX, STEP].");
          return make.apply(number.list().read(at));
        });
  }

  private static Map<String, Object> schemas() {
    Map<String, Object> all = new LinkedHashMap<>();
    KINDS.forEach((key, form) -> all.put(key, form.schema()));
    all.put("near", Form.TEXT.schema());
    all.put("when", WHEN.schema());
    return all;
  }

  /** A number that is searched in its order, and reaches the command as it was typed. */
  private static final class Typed extends BigDecimal {
    private static final long serialVersionUID = 1L;
    private final String text;

    Typed(String text) {
      super(text);
      this.text = text;
    }

    @Override
    public String toString() {
      return text;
    }
  }
}
