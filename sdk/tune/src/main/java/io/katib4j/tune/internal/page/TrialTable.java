package io.katib4j.tune.internal.page;

import io.katib4j.tune.internal.display.Columns;
import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.display.Text;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A row for each trial. The script takes what it says of a trial from here. */
final class TrialTable {
  private TrialTable() {}

  static void write(Markup out, Standings standings) {
    List<String> parameters = Columns.parameters(standings.snapshot);
    List<Columns.Metric> metrics = Columns.metrics(standings.snapshot);
    List<String> conditional =
        standings.snapshot.study().dimensions().stream()
            .filter(each -> !each.when().isEmpty())
            .map(Dimension::name)
            .toList();
    out.open("div", "class", "scroll").open("table").open("thead").open("tr");
    Stream.of(
            List.of("trial", "state"),
            metrics.stream().map(metric -> metric.name() + metric.label()).toList(),
            parameters,
            List.of("time", "message"))
        .flatMap(List::stream)
        .forEach(name -> out.open("th").add("button", name).close());
    out.close().close().open("tbody");
    for (TrialRecord trial : standings.snapshot.trials()) {
      Standings.Kind kind = standings.kind(trial);
      out.open("tr", "class", kind.style, "data-trial", trial.number());
      out.open("td", "title", trial.name()).add("button", Integer.toString(trial.number())).close();
      out.open("td", "title", kind.label).add("i", "", "class", kind.style);
      out.text(trial.state().name()).close();
      for (Columns.Metric metric : metrics) {
        double value = metric.value().applyAsDouble(trial);
        out.add("td", Text.number(value), "data-key", Double.isNaN(value) ? "" : value);
      }
      for (String name : parameters) {
        parameter(out, trial.parameters().get(name), conditional.contains(name));
      }
      out.add("td", Text.duration(trial.duration()), "data-key", trial.duration().toMillis());
      message(out, trial.message());
      out.close();
    }
    out.close().close().close();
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
    String first = Text.firstLine(message, 100);
    out.open("td", "class", "message");
    if (first.equals(message)) {
      out.text(message);
    } else {
      out.open("details").add("summary", first).add("pre", message).close();
    }
    out.close();
  }
}
