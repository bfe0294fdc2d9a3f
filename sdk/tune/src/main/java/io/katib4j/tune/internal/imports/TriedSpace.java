package io.katib4j.tune.internal.imports;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes a study for a file that has no spec. Its space is what was tried. */
final class TriedSpace {
  /** Digits with a unit, a currency or grouping, as a spreadsheet's format leaves them. */
  private static final Pattern FORMATTED =
      Pattern.compile("[-+\u2212(\\p{Sc}\\h]*[\\d.,'\\h]*\\d[-%)\\p{Sc}\\h]*");

  private final Export export;
  private final JsonNode head;
  private final @Nullable Study hint;

  TriedSpace(Export export, @Nullable Study hint) {
    this.export = export;
    this.head = export.head();
    this.hint = hint;
  }

  Study study(Path file) throws Unreadable {
    List<Dimension> space = new ArrayList<>();
    for (String name :
        export.rows().stream()
            .flatMap(row -> row.parameters().keySet().stream())
            .distinct()
            .toList()) {
      space.add(dimension(name));
    }
    Map<String, String> constants = new LinkedHashMap<>();
    head.path("constants").forEachEntry((name, value) -> constants.put(name, value.asText()));
    int repeats =
        hint != null && head.isEmpty() && !export.isOptunas() ? hint.protocol().repeats() : 1;
    return new Study(
            head.path("name")
                .asText(String.valueOf(file.getFileName()).replaceFirst("\\.[^.]*$", "")),
            space,
            constants,
            goal(),
            new AlgorithmSpec(head.path("algorithm").asText(AlgorithmSpec.AUTO), Map.of()),
            new Budget(Math.max(1, export.rows().size()), 1, null),
            new Limits(0, null),
            null,
            List.of(),
            new Resources(null, null, Map.of(), List.of()))
        .withProtocol(
            new Protocol(repeats, Map.of(), List.of(), null, List.of(), List.of(), Map.of(), null));
  }

  private Goal goal() throws Unreadable {
    List<Goal.Aim> aims = new ArrayList<>();
    List<Goal.Constraint> constraints = new ArrayList<>();
    Set<String> metrics = new LinkedHashSet<>(export.objectives());
    export.rows().forEach(row -> metrics.addAll(row.metrics().keySet()));
    if (head.has("objective")) {
      aims.add(aim(head.path("objective").asText(), head));
      for (JsonNode each : head.path("objectives").valueStream().skip(1).toList()) {
        aims.add(aim(each.path("metric").asText(), each));
      }
      for (JsonNode each : head.path("constraints")) {
        boolean atMost = each.has("atMost");
        constraints.add(
            new Goal.Constraint(
                each.path("metric").asText(),
                atMost,
                each.path(atMost ? "atMost" : "atLeast").asDouble()));
      }
    } else if (hint != null) {
      aims.addAll(hint.goal().aims());
      hint.goal().constraints().stream()
          .filter(each -> metrics.contains(each.metric()))
          .forEach(constraints::add);
      for (Goal.Aim aim : aims) {
        if (!metrics.contains(aim.metric())) {
          throw new Unreadable(
              "it has no values of "
                  + Names.quote(aim.metric())
                  + ", only of "
                  + metrics
                  + ". Rename its column, or the objective");
        }
      }
    } else {
      aims.add(new Goal.Aim(export.objectives().get(0), false));
    }
    if (export.isOptunas() && metrics.contains(OptunaTable.CONSTRAINTS)) {
      constraints.add(new Goal.Constraint(OptunaTable.CONSTRAINTS, true, 0));
    } else if (head.has("objective") ? !head.has("constraints") : hint == null) {
      constraints.addAll(OlderExports.constraints(export));
    }
    aims.forEach(aim -> metrics.add(aim.metric()));
    Goal.Aim first = aims.remove(0);
    metrics.remove(first.metric());
    return new Goal(
        first.metric(),
        first.maximize(),
        null,
        List.copyOf(metrics),
        hint == null || head.has("objective") ? Map.of() : hint.goal().strategies(),
        aims,
        constraints);
  }

  private static Goal.Aim aim(String metric, JsonNode owner) throws Unreadable {
    String direction = owner.path("direction").asText();
    if (!direction.matches("m(ax|in)imize")) {
      throw new Unreadable(
          "the direction of "
              + Names.quote(metric)
              + " is "
              + Names.quote(direction)
              + ". Make it maximize or minimize");
    }
    return new Goal.Aim(metric, direction.equals("maximize"));
  }

  private Dimension dimension(String name) throws Unreadable {
    Dimension known = Cells.dimension(hint, name);
    List<String> seen = new ArrayList<>();
    for (Export.Row row : export.rows()) {
      String text = row.parameters().get(name);
      if (text == null) {
        continue;
      }
      String value =
          known == null ? text.strip() : requireNonNullElse(Cells.match(known, text), text.strip());
      boolean listed = known != null && known.kind() == Dimension.Kind.CATEGORICAL;
      if (!listed
          && !head.has("objective")
          && !Cells.isNumber(value)
          && FORMATTED.matcher(value).matches()) {
        throw Cells.rejection(row, name, text, "a plain number, such as 1234.5");
      }
      // Python and spreadsheets write these in capitals.
      seen.add(!listed && value.matches("(?i)true|false") ? value.toLowerCase(Locale.ROOT) : value);
    }
    if ((known != null && known.kind() == Dimension.Kind.CATEGORICAL)
        || !seen.stream().allMatch(Cells::isNumber)) {
      return Dimension.choice(name, seen.stream().distinct().toList(), false);
    }
    double[] numbers = seen.stream().mapToDouble(Double::parseDouble).sorted().toArray();
    boolean whole = Arrays.stream(numbers).allMatch(each -> each == Math.rint(each));
    return new Dimension(
        name,
        whole ? Dimension.Kind.INT : Dimension.Kind.DOUBLE,
        numbers[0],
        numbers[numbers.length - 1],
        whole ? Double.valueOf(1) : null,
        false,
        List.of());
  }
}
