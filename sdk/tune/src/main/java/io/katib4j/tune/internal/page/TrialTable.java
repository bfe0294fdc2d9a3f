package io.katib4j.tune.internal.page;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.display.Columns;
import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.Repeats;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A row for each trial. The script takes what it says of a trial from here. */
final class TrialTable {
  private TrialTable() {}

  static void write(Markup out, Standings standings) {
    List<String> parameters = Columns.parameters(standings.snapshot);
    // A phone's first screen is for what is judged.
    List<Columns.Metric> metrics =
        Columns.metrics(standings.snapshot).stream()
            .sorted(comparing(each -> !standings.goal.judged().contains(each.name())))
            .toList();
    List<String> conditional =
        standings.snapshot.study().dimensions().stream()
            .filter(each -> !each.when().isEmpty())
            .map(Dimension::name)
            .toList();
    Study study = standings.snapshot.study();
    boolean repeated = study.protocol().repeats() > 1;
    boolean stepped =
        standings.ranked.stream().anyMatch(trial -> requireNonNullElse(trial.step(), 1L) != 1);
    Repeats repeats = new Repeats(study, standings.snapshot.trials());
    out.open("div", "class", "scroll").open("table").open("thead").open("tr");
    Consumer<String> heading = name -> out.open("th").add("button", name).close();
    Stream.of("trial", "state").forEach(heading);
    if (standings.noisy) {
      heading.accept("estimate");
    }
    metrics.forEach(
        metric ->
            out.open("th", "data-name", metric.name())
                .add(
                    "button",
                    metric.name()
                        + (standings.noisy && metric.label().isEmpty()
                            ? " (this run)"
                            : metric.label()))
                .close());
    for (String name : parameters) {
      boolean numeric =
          study.dimensions().stream()
              .anyMatch(
                  each -> each.name().equals(name) && each.kind() != Dimension.Kind.CATEGORICAL);
      out.open("th", "data-name", name, "data-type", numeric ? "number" : "text")
          .add("button", name)
          .close();
    }
    Stream.of(stepped ? "step" : "", repeated ? "repeat" : "")
        .filter(name -> !name.isEmpty())
        .forEach(heading);
    out.open("th", "data-millis", "").add("button", "time").close();
    heading.accept("message");
    out.close().close().open("tbody");
    Map<Map<String, String>, Integer> firsts = new HashMap<>();
    for (TrialRecord trial : standings.snapshot.trials()) {
      int number = trial.number();
      int first = repeated ? firsts.computeIfAbsent(trial.parameters(), key -> number) : number;
      out.open(
          "tr", "class", standings.kind(trial).style, "data-trial", number, "data-point", first);
      out.open("td", "title", trial.name()).add("button", Integer.toString(number)).close();
      state(out, standings, trial);
      if (standings.noisy) {
        RankedPoint point = standings.point(trial);
        number(out, point == null ? Double.NaN : standings.board.mean(point));
      }
      metrics.forEach(metric -> number(out, metric.value().applyAsDouble(trial)));
      for (String name : parameters) {
        parameter(out, trial.parameters().get(name), conditional.contains(name));
      }
      if (stepped) {
        out.add("td", Objects.toString(trial.step(), ""));
      }
      if (repeated) {
        out.add("td", Integer.toString(repeats.of(trial)));
      }
      out.add("td", Text.duration(trial.duration()), "data-key", trial.duration().toMillis());
      message(out, trial.message());
      out.close();
    }
    out.close().close().close();
  }

  /** A phone leaves out a state that the labels imply. */
  private static void state(Markup out, Standings standings, TrialRecord trial) {
    Standings.Kind kind = standings.kind(trial);
    String labels = String.join(", ", standings.standing(trial));
    boolean implied = trial.state() == TrialState.SUCCEEDED && !labels.isEmpty();
    out.open("td", "title", implied ? labels : kind.label, "data-key", trial.state())
        .add("i", "", "class", kind.style)
        .add(
            "span",
            trial.state() + (labels.isEmpty() ? "" : ", "),
            "class",
            implied ? "implied" : "")
        .text(labels)
        .close();
  }

  private static void number(Markup out, double value) {
    out.add("td", Text.number(value), "data-key", Double.isNaN(value) ? "" : value);
  }

  private static void parameter(Markup out, @Nullable String value, boolean conditional) {
    if (value == null) {
      out.add("td", conditional ? "inactive" : "", "class", "inactive", "data-key", "");
    } else if (Text.value(value).equals(value)) {
      out.add("td", value);
    } else {
      out.add("td", Text.value(value), "data-key", value, "title", value);
    }
  }

  private static void message(Markup out, String message) {
    String first = Text.firstLine(message, 200);
    out.open("td", "class", "message");
    if (first.equals(message)) {
      out.text(message);
    } else {
      out.open("details").add("summary", first).add("pre", message).close();
    }
    out.close();
  }
}
