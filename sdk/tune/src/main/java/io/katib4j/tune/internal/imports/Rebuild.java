package io.katib4j.tune.internal.imports;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Enums;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import io.katib4j.tune.internal.stored.StoredTrial;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes an experiment of what a file says. Where that has no spec, its space is what was tried. */
final class Rebuild {
  /** Digits with a unit, a currency or grouping, as a spreadsheet's format leaves them. */
  private static final Pattern FORMATTED =
      Pattern.compile("[-+\u2212(\\p{Sc}\\h]*[\\d.,'\\h]*\\d[-%)\\p{Sc}\\h]*");

  private static final Pattern BROKEN =
      Pattern.compile(
          "It breaks a constraint: (.{1,255}?) is [^,]+, and must be at (most|least)"
              + " (-?\\d+(\\.\\d+)?)\\.");

  private final Path file;
  private final Export export;
  private final JsonNode head;
  private final @Nullable Study hint;

  Rebuild(Path file, Export export, @Nullable Study hint) {
    this.file = file;
    this.export = export;
    this.head = export.head();
    this.hint = hint;
  }

  Imported result() throws IOException {
    Study study = head.has("spec") ? stored() : inferred();
    Map<Integer, TrialRecord> trials = new TreeMap<>();
    Map<Integer, Map<String, Double>> values = new HashMap<>();
    for (Export.Row row : export.rows()) {
      if (row.number() < 1 || trials.put(row.number(), trial(study, row)) != null) {
        throw new Unreadable(
            row.place() + " has the number of an earlier trial, or none. Remove or renumber it");
      }
      values.put(row.number(), row.metrics());
    }
    TrialRecord named = trials.get(head.path("best").asInt());
    TrialRecord best = Judge.best(study.goal(), List.copyOf(trials.values()));
    if (named != null
        && best != null
        && best.state() == TrialState.EARLY_STOPPED
        && named.state() == TrialState.SUCCEEDED) {
      // So stopped trials had no final value, which an export does not say otherwise.
      trials.replaceAll(
          (number, trial) -> trial.withMetric(TrialMarks.SCORE, trial.objective(study.goal())));
    }
    boolean ended = trials.values().stream().allMatch(trial -> trial.state().isFinished());
    ExperimentState state =
        Enums.getIfPresent(ExperimentState.class, head.path("state").asText())
            .or(ended ? ExperimentState.SUCCEEDED : ExperimentState.INTERRUPTED);
    return new Imported(
        file,
        new Snapshot(
            study,
            state,
            head.path("message").asText(""),
            List.copyOf(trials.values()),
            List.of(),
            null),
        values,
        head.has("objective") || hint != null,
        head.has("objectives")
            ? List.of()
            : head.path("paretoFront")
                .valueStream()
                .map(each -> trials.get(each.asInt()))
                .filter(Objects::nonNull)
                .toList());
  }

  private Study stored() throws Unreadable {
    try {
      return StoredSpec.fromJson(head.get("spec").toString());
    } catch (IOException e) {
      throw new Unreadable("its spec is damaged (" + e.getMessage() + "). Export it again");
    }
  }

  private Study inferred() throws Unreadable {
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
    return new Study(
        head.path("name").asText(String.valueOf(file.getFileName()).replaceFirst("\\.[^.]*$", "")),
        space,
        constants,
        goal(),
        new AlgorithmSpec(head.path("algorithm").asText(AlgorithmSpec.AUTO), Map.of()),
        new Budget(Math.max(1, export.rows().size()), 1, null),
        new Limits(0, null),
        null,
        List.of(),
        new Resources(null, null, Map.of(), List.of()));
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
    // Format 2 has its constraints only in the messages of the trials that break them.
    export.rows().stream()
        .flatMap(row -> BROKEN.matcher(row.message()).results())
        .map(
            each ->
                new Goal.Constraint(
                    each.group(1), each.group(2).equals("most"), Double.parseDouble(each.group(3))))
        .filter(each -> !constraints.contains(each) && (head.has("objective") || hint == null))
        .forEachOrdered(constraints::add);
    aims.forEach(aim -> metrics.add(aim.metric()));
    Goal.Aim first = aims.remove(0);
    metrics.remove(first.metric());
    return new Goal(
        first.metric(), first.maximize(), null, List.copyOf(metrics), Map.of(), aims, constraints);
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
    Dimension known =
        hint == null
            ? null
            : hint.dimensions().stream()
                .filter(each -> each.name().equals(name))
                .findAny()
                .orElse(null);
    List<String> seen = new ArrayList<>();
    for (Export.Row row : export.rows()) {
      String text = row.parameters().get(name);
      if (text == null) {
        continue;
      }
      String value =
          known == null ? text.strip() : requireNonNullElse(match(known, text), text.strip());
      boolean listed = known != null && known.kind() == Dimension.Kind.CATEGORICAL;
      if (!listed
          && !head.has("objective")
          && !isNumber(value)
          && FORMATTED.matcher(value).matches()) {
        throw misfit(row, name, text, "a plain number, such as 1234.5");
      }
      // Python and spreadsheets write these in capitals.
      seen.add(!listed && value.matches("(?i)true|false") ? value.toLowerCase(Locale.ROOT) : value);
    }
    if ((known != null && known.kind() == Dimension.Kind.CATEGORICAL)
        || !seen.stream().allMatch(Rebuild::isNumber)) {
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

  private TrialRecord trial(Study study, Export.Row row) throws Unreadable {
    Goal goal = study.goal();
    Map<String, MetricSummary> metrics = new LinkedHashMap<>();
    if (row.state().isFinished() && row.state() != TrialState.FAILED) {
      if (row.state() == TrialState.SUCCEEDED && !row.metrics().containsKey(goal.metric())) {
        throw new Unreadable(
            row.place()
                + " has succeeded with no value of "
                + Names.quote(goal.metric())
                + ". Restore it, or remove the trial");
      }
      for (String name : goal.tracked()) {
        Optional.ofNullable(row.metrics().get(name))
            .ifPresent(value -> metrics.put(name, MetricSummary.of(value)));
      }
      row.atObjective()
          .forEach(
              (name, value) -> metrics.put(TrialMarks.atObjective(name), MetricSummary.of(value)));
      Optional.ofNullable(row.step())
          .ifPresent(step -> metrics.put(TrialMarks.STEP, MetricSummary.of((double) step)));
    }
    // A trial with no start has no duration.
    long started =
        row.startedMillis() == 0 && row.seconds() > 0 ? TrialRecord.UNDATED : row.startedMillis();
    return StoredTrial.withStop(
        new TrialRecord(
            row.number(),
            row.name(),
            row.state(),
            row.message(),
            parameters(study, row),
            metrics,
            started,
            started + Math.round(row.seconds() * 1000)));
  }

  private Map<String, String> parameters(Study study, Export.Row row) throws Unreadable {
    Map<String, String> values = new LinkedHashMap<>();
    for (Dimension each : study.dimensions()) {
      String text = row.parameters().get(each.name());
      String value = text == null ? null : match(each, text);
      String baseline = study.protocol().baseline().get(each.name());
      if (text != null && value == null && baseline != null && isSame(baseline, text.strip())) {
        value = baseline;
      }
      if (text != null && value == null) {
        // What Katib's own services draw may lie outside a range.
        if (each.isChoice() || !isNumber(text.strip())) {
          throw misfit(row, each.name(), text, "one of " + each.describe());
        }
        value = text.strip();
      }
      if (value != null) {
        values.put(each.name(), value);
      } else if (head.has("spec")
          && study.conditions().activity(row.parameters()::get).test(each.name())) {
        if (!each.choices().contains("")) {
          throw misfit(row, each.name(), "", "one of " + each.describe());
        }
        values.put(each.name(), "");
      }
    }
    return values;
  }

  /** Returns the value that text stands for, however a spreadsheet has written it; or null. */
  private static @Nullable String match(Dimension dimension, String text) {
    String exact = dimension.canonical(text.strip());
    if (dimension.choices().contains(text) || exact != null) {
      return dimension.choices().contains(text) ? text : exact;
    }
    List<String> alike =
        dimension.choices().stream().filter(each -> isSame(each.strip(), text.strip())).toList();
    return alike.size() == 1 ? alike.get(0) : null;
  }

  private static boolean isSame(String one, String other) {
    return (isNumber(one) && isNumber(other))
        ? new BigDecimal(one).compareTo(new BigDecimal(other)) == 0
        : one.equalsIgnoreCase(other);
  }

  private static boolean isNumber(String text) {
    return Sheet.NUMBER.matcher(text).matches();
  }

  private static Unreadable misfit(Export.Row row, String name, String text, String expected) {
    return new Unreadable(
        row.place()
            + " has "
            + Names.quote(text)
            + " for the parameter "
            + Names.quote(name)
            + ". Make it "
            + expected);
  }
}
