package io.katib4j.tune.internal.display;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import org.jspecify.annotations.Nullable;

/** Progress as one output of the running cell, redrawn in place. */
final class NotebookProgress implements ProgressView {
  static final boolean AVAILABLE = Kernel.showAs(Panel.class, Panel::html);

  private @Nullable String id;
  private @Nullable Panel shown;

  @Override
  public void show(Update update) {
    Snapshot snapshot = update.snapshot();
    int max = update.total();
    Markup out = new Markup().open("div");
    out.add("progress", "", "value", update.done(), "max", update.isLast() ? update.done() : max);
    out.text(" " + update.summary() + (update.isLast() ? ". " + snapshot.message() : ""));
    snapshot.notes().forEach(note -> out.add("div", note));
    snapshot.trials().stream()
        .filter(trial -> trial.state() == TrialState.FAILED)
        .limit(3)
        .forEach(trial -> out.add("div", Text.trial(trial, snapshot.study().goal())));
    Latest.trials(snapshot).stream()
        .limit(10)
        .forEach(trial -> out.add("div", Text.trial(trial, snapshot.study().goal())));
    Panel panel = new Panel(out.finish(), update.summary());
    if (!panel.equals(shown)) {
      id = Kernel.display(id, panel);
      shown = panel;
    }
  }

  private record Panel(String html, String text) {
    @Override
    public String toString() {
      return text;
    }
  }
}
