package io.katib4j.tune.internal.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.analysis.Importance;
import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Artifacts;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Goal;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A result as one page that needs no network. */
public final class HtmlReport {
  private static final String STYLE =
      resource("report.css") + resource("charts.css") + resource("live.css");
  private static final String SCRIPT =
      resource("zoom.js")
          + resource("table.js")
          + resource("filter.js")
          + resource("follow.js")
          + resource("live.js");
  private static final String HASH =
      Base64.getEncoder().encodeToString(Hashing.sha256().hashString(SCRIPT, UTF_8).asBytes());

  private final Markup out = new Markup();
  private final Snapshot snapshot;
  private final Importance importance;
  private final Goal goal;
  private final Standings standings;

  HtmlReport(Snapshot snapshot, Importance importance) {
    this(snapshot, importance, false);
  }

  HtmlReport(Snapshot snapshot, Importance importance, boolean live) {
    this.snapshot = snapshot;
    this.importance = importance;
    this.goal = snapshot.study().goal();
    this.standings = new Standings(snapshot, live);
  }

  /** Returns the page for sharing, with what the trials have left. */
  public static String render(Snapshot snapshot, Artifacts run) {
    return render(snapshot.masked(), run::histories, trial -> snapshot.mask(run.log(trial, 0)));
  }

  /** Returns the page. Its policy lets it load nothing, and run no script but its own. */
  public static String render(
      Snapshot snapshot,
      Function<TrialRecord, Map<String, List<MetricPoint>>> histories,
      Function<TrialRecord, String> logs) {
    HtmlReport report =
        new HtmlReport(snapshot, new Importance(snapshot.study(), snapshot.trials()));
    return report.page("", report.body(histories, logs));
  }

  /**
   * Returns an edition of the live page, which may also load style sheets from where it lies.
   *
   * @param fittedTo how many trials had ended when the importance was found
   */
  String live(
      Function<TrialRecord, Map<String, List<MetricPoint>>> histories,
      Function<TrialRecord, String> logs,
      long edition,
      String pulse,
      int fittedTo) {
    out.open("div", "id", "pulse", "data-edition", edition, "data-file", pulse, "role", "status");
    out.open("p").add("strong", "Live. ");
    out.text("Trials: " + snapshot.finished() + " ended, " + snapshot.count(TrialState.RUNNING))
        .text(" running.")
        .text(
            fittedTo == snapshot.finished()
                ? ""
                : " The importance was worked out when " + fittedTo + " had ended.")
        .text(snapshot.obstacle() == null ? "" : " " + snapshot.mask(snapshot.obstacle()))
        .close();
    out.open("p", "hidden", "").add("strong", "Stale. ").text("No news since ").add("time", "");
    out.text(": the program that writes this page has ended, or is held up. If the search still")
        .text(" runs, give --report to 'katib4j watch'. If not, give it to 'katib4j resume', or")
        .text(" call resume() and liveReport on the experiment.")
        .close()
        .close();
    return page(" 'self'", body(histories, logs));
  }

  /** A browser paints none of it until the script has put the reader's view back. */
  private String page(String styleSheets, String body) {
    return """
    <!DOCTYPE html>
    <html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'%s; script-src 'sha256-%s'">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="icon" href="data:,"><link rel="expect" href="#end" blocking="render">
    <title>%s</title><style>%s</style></head>
    <body>%s<script>%s</script><div id="end"></div></body></html>
    """
        .formatted(styleSheets, HASH, Markup.escape(snapshot.study().name()), STYLE, body, SCRIPT);
  }

  String body(
      Function<TrialRecord, Map<String, List<MetricPoint>>> histories,
      Function<TrialRecord, String> logs) {
    out.open("main", "class", standings.drawn.size() > 300 ? "crowded" : "");
    new Summary(out, standings).write(importance);
    Curves curves = new Curves(standings, histories);
    if (!standings.drawn.isEmpty() || !curves.isEmpty()) {
      legend();
      charts(curves);
    }
    if (!standings.drawn.isEmpty() && !standings.parameters.isEmpty()) {
      section("parallel", "Parallel coordinates", () -> new Parallel(standings).write(out));
    }
    if (!standings.failed().isEmpty()) {
      section("failures", "Failures", () -> FailedTrials.write(out, standings, logs));
    }
    if (!snapshot.trials().isEmpty()) {
      section("trials", "Trials", () -> TrialTable.write(out, standings));
    }
    return out.finish();
  }

  private void legend() {
    out.open("p", "class", "legend");
    snapshot.trials().stream()
        .map(standings::kind)
        .distinct()
        .sorted()
        .forEach(
            kind -> out.open("span").add("i", "", "class", kind.style).text(kind.label).close());
    out.open("span").add("i", "", "class", "trial", "data-off", "up");
    out.text("beyond the range").close().close();
    out.add(
        "p",
        "Drag over a chart to zoom. Click a trial to follow it through the charts and the table.",
        "class",
        "note scripted");
    int ended = standings.ranked.size() + standings.failed().size();
    if (standings.drawn.size() < ended) {
      out.add(
          "p",
          "The charts show "
              + standings.drawn.size()
              + " of "
              + ended
              + " trials: the best, and an even choice of the rest.",
          "class",
          "note");
    }
  }

  private void charts(Curves curves) {
    Scatters scatters = new Scatters(out, standings);
    boolean ranked = !standings.ranked.isEmpty();
    boolean varies = ranked && !isConstant(goal.metric());
    boolean byParameter = varies && !standings.parameters.isEmpty();
    List<List<String>> metrics = curves.charts();
    int large = metrics.size() <= 3 ? metrics.size() : 1;
    for (String metric : goal.judged()) {
      if (isConstant(metric)) {
        out.add(
            "p",
            "Every trial had "
                + metric
                + "="
                + Text.number(standings.ranked.get(0).judged(goal, metric))
                + ", so that has no chart.",
            "class",
            "note");
      }
    }
    out.open("div", "class", "pairs");
    if (varies) {
      section("so-far", "Best so far", scatters::bestSoFar);
    }
    for (List<String> kin : metrics.subList(0, large)) {
      section(
          "curves",
          "Learning curves",
          () -> {
            curves.chart(out, kin);
            if (kin.equals(metrics.get(0))) {
              curves.notes(out);
            }
          });
    }
    for (String metric : ranked ? goal.judged() : List.<String>of()) {
      if (!metric.equals(goal.metric()) && !isConstant(metric)) {
        boolean aim = goal.further().stream().anyMatch(each -> each.metric().equals(metric));
        section("trade-off", aim ? "Pareto front" : "Constraint", () -> scatters.tradeOff(metric));
      }
    }
    if (byParameter) {
      section("importance", "Parameter importance", this::importance);
    }
    out.close();
    if (metrics.isEmpty()) {
      curves.notes(out);
    }
    if (large < metrics.size()) {
      out.add("h2", "Other metrics").open("div", "class", "small");
      metrics.subList(large, metrics.size()).forEach(kin -> curves.chart(out, kin));
      out.close();
    }
    if (byParameter) {
      section("slices", "Objective by parameter", scatters::slices);
    }
  }

  private boolean isConstant(String metric) {
    Range range =
        Range.of(standings.ranked.stream().mapToDouble(trial -> trial.judged(goal, metric)));
    return standings.ranked.size() > 1 && range.low() == range.high();
  }

  private void importance() {
    Map<String, Double> shares = importance.shares();
    if (shares.isEmpty()) {
      out.add(
          "p",
          "This needs " + Importance.LEAST_TRIALS + " trials with an objective, not all the same.",
          "class",
          "note");
      return;
    }
    importance.doubt().ifPresent(why -> out.add("p", "These shares are unsure: " + why + "."));
    out.open("div", "class", "bars");
    shares.forEach(
        (name, share) ->
            out.add("span", name)
                .add("progress", "", "value", share)
                .add("span", Math.round(100 * share) + "%"));
    out.close().add("p", Importance.METHOD, "class", "note");
  }

  private void section(String name, String title, Runnable content) {
    out.open("section", "data-section", name).add("h2", title);
    content.run();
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
