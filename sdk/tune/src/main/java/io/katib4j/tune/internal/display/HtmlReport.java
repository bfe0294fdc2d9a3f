package io.katib4j.tune.internal.display;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Goal;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A result as one page that needs no network. */
public final class HtmlReport {
  private static final String STYLE = resource("report.css");
  private static final String SCRIPT = resource("report.js");

  private final Markup out = new Markup();
  private final Snapshot snapshot;
  private final Goal goal;
  private final @Nullable TrialRecord best;

  private HtmlReport(Snapshot snapshot) {
    this.snapshot = snapshot;
    this.goal = snapshot.study().goal();
    this.best = snapshot.best();
  }

  /** Returns the page. Its policy lets it load nothing, and run no script but its own. */
  public static String render(
      Snapshot snapshot, Function<TrialRecord, List<MetricPoint>> histories) {
    String hash =
        Base64.getEncoder().encodeToString(Hashing.sha256().hashString(SCRIPT, UTF_8).asBytes());
    return """
    <!DOCTYPE html>
    <html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="icon" href="data:,">
    <title>%s</title><style>%s</style></head>
    <body>%s<script>%s</script></body></html>
    """
        .formatted(
            hash,
            Markup.escape(snapshot.study().name()),
            STYLE,
            new HtmlReport(snapshot).body(histories),
            SCRIPT);
  }

  private String body(Function<TrialRecord, List<MetricPoint>> histories) {
    out.open("main").add("h1", snapshot.study().name());
    out.add(
        "p",
        snapshot.state()
            + ". "
            + snapshot.message()
            + " Algorithm: "
            + snapshot.study().algorithm().name()
            + ". Trials: "
            + snapshot.trials().size()
            + ", of which "
            + snapshot.count(TrialState.EARLY_STOPPED)
            + " stopped early and "
            + snapshot.count(TrialState.FAILED)
            + " failed.",
        "class",
        "note");
    snapshot.notes().forEach(note -> out.add("p", note, "class", "FAILED"));
    if (best == null) {
      out.add("p", Text.noBest(goal) + ", so there is nothing to chart.");
    } else {
      winner(best);
      Charts charts = new Charts(out, snapshot);
      out.open("p", "class", "legend")
          .add("span", "● best", "class", "best")
          .add("span", "● finished", "class", "trial")
          .add("span", "× stopped early", "class", "stopped");
      if (!goal.constraints().isEmpty()) {
        out.add("span", "● breaks a constraint", "class", "infeasible");
      }
      out.close();
      out.open("div", "class", "pair");
      section("so-far", "Best so far", charts::bestSoFar);
      section("curves", "Learning curves", () -> charts.learningCurves(histories));
      section("parallel", "Parallel coordinates", charts::parallelCoordinates);
      section("importance", "Parameter importance", charts::importance);
      out.close();
      section("slices", "Objective by parameter", charts::slices);
    }
    section("trials", "Trials", this::table);
    return out.finish();
  }

  private void section(String id, String title, Runnable content) {
    out.open("section", "id", id).add("h2", title);
    content.run();
    out.close();
  }

  private void winner(TrialRecord trial) {
    out.add("h2", "Best: trial " + trial.number()).open("dl", "id", "best");
    out.open("div")
        .add("dt", goal.metric() + (goal.maximize() ? " (maximized)" : " (minimized)"))
        .add("dd", Text.number(trial.objective(goal)), "class", "best")
        .close();
    trial
        .parameters()
        .forEach(
            (name, value) ->
                out.open("div")
                    .add("dt", name)
                    .add("dd", Text.value(value), "title", value)
                    .close());
    out.close();
  }

  private void table() {
    List<String> parameters = Columns.parameters(snapshot);
    List<Columns.Metric> metrics = Columns.metrics(snapshot);
    out.open("div", "class", "scroll").open("table").open("thead").open("tr");
    Stream.of(
            List.of("trial", "state"),
            metrics.stream().map(metric -> metric.name() + metric.label()).toList(),
            parameters,
            List.of("time", "message"))
        .flatMap(List::stream)
        .forEach(name -> out.open("th").add("button", name).close());
    out.close().close().open("tbody");
    for (TrialRecord trial : snapshot.trials()) {
      out.open("tr", "class", trial.equals(best) ? "winner" : "");
      out.add("td", Integer.toString(trial.number()), "title", trial.name());
      out.add("td", trial.state().name(), "class", trial.state());
      for (Columns.Metric metric : metrics) {
        double value = metric.value().applyAsDouble(trial);
        out.add(
            "td",
            Text.number(value),
            "data-key",
            Double.isNaN(value) ? "" : Double.toString(value));
      }
      for (String name : parameters) {
        String value = trial.parameters().getOrDefault(name, "");
        out.add("td", Text.value(value), "data-key", value, "title", value);
      }
      out.add("td", Text.duration(trial.duration()), "data-key", trial.duration().toMillis());
      message(trial.message());
      out.close();
    }
    out.close().close().close();
  }

  private void message(String message) {
    String first = Text.firstLine(message, 100);
    out.open("td", "class", "message");
    if (first.equals(message)) {
      out.text(message);
    } else {
      out.open("details").add("summary", first).add("pre", message).close();
    }
    out.close();
  }

  /** A browser hashes a script after it has made every line end a line feed. */
  private static String resource(String name) {
    try (InputStream in = requireNonNull(HtmlReport.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8).replace("\r", "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
