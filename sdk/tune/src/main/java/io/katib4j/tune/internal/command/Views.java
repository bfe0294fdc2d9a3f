package io.katib4j.tune.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import io.katib4j.ExperimentNotFoundException;
import io.katib4j.KatibException;
import io.katib4j.internal.Names;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.display.Exports;
import io.katib4j.tune.internal.display.ProgressTracker;
import io.katib4j.tune.internal.display.SpecText;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.file.FileText;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The commands that only read. */
record Views(Terminal terminal, Insides insides, boolean json, KatibClient client) {
  void list() {
    List<ObjectNode> rows = new ArrayList<>();
    for (String name : client.list()) {
      try {
        rows.add(Overview.of(find(name).glance()));
      } catch (KubeException e) {
        // The cluster's fault, and not this experiment's.
        throw e;
      } catch (RuntimeException e) {
        if (!(e instanceof ExperimentNotFoundException) || client.list().contains(name)) {
          String reason = e instanceof KatibException ? e.getMessage() : name + ": " + e;
          rows.add(Overview.unreadable(name, String.valueOf(reason)));
          terminal.say(String.valueOf(reason));
        }
      }
    }
    if (json) {
      terminal.json(rows);
    } else if (rows.isEmpty()) {
      terminal.say("There are no experiments " + backend().location() + ".");
    } else {
      terminal.text(Overview.table(rows));
    }
  }

  void show(String name) {
    Run run = find(name);
    Snapshot snapshot = run.snapshot();
    // Above and below, since a table can be longer than a screen.
    Optional<String> newer = Namesakes.newer(backend(), snapshot);
    if (!json) {
      newer.ifPresent(terminal::text);
    }
    print(insides.result(run, snapshot));
    if (!json) {
      terminal.text("\nSpec:\n" + SpecText.of(snapshot.study()));
    }
    if (snapshot.state() == ExperimentState.RUNNING && snapshot.budgetLeft() != null) {
      terminal.say(new ProgressTracker(run.clock()).next(snapshot).summary());
    }
    snapshot.notes().forEach(terminal::say);
    if (snapshot.obstacle() != null) {
      terminal.say(snapshot.obstacle());
    }
    newer.ifPresent(terminal::say);
  }

  int show(String name, String wanted) {
    Run run = find(name);
    Snapshot snapshot = run.snapshot();
    if (wanted.equals("best")) {
      Namesakes.requireNewest(backend(), snapshot);
    }
    Namesakes.newer(backend(), snapshot).ifPresent(terminal::say);
    TrialRecord trial = OneTrial.choose(snapshot, wanted).orElse(null);
    if (trial == null) {
      return OneTrial.missing(terminal, name, wanted);
    } else if (json) {
      terminal.json(Exports.trial(snapshot, run, trial));
    } else {
      terminal.text(OneTrial.text(insides.trial(run, snapshot, trial)));
    }
    return Exit.OK;
  }

  void spec(String name) {
    Study study = open(name).snapshot().study();
    Map<String, Object> beside = new LinkedHashMap<>();
    Invocation command = study.command();
    if (command == null || command.words().isEmpty()) {
      terminal.say(
          name + " has no command that you can read. Add one, and the files that it needs.");
    } else {
      beside.putAll(
          Map.of(
              "command",
              command.words(),
              "directory",
              command.directory(),
              "file",
              command.files()));
    }
    List<String> earlier = new ArrayList<>(study.protocol().startedFrom());
    if (!earlier.isEmpty() && earlier.retainAll(client.list())) {
      terminal.say(
          name
              + " started from "
              + study.protocol().startedFrom()
              + ". Those that are not here are left out: add their exports to startFrom.");
    }
    beside.put("startFrom", earlier);
    terminal.data(FileText.of(study, beside));
  }

  void compare(List<String> names) {
    var facts = Comparison.of(names.stream().map(name -> find(name).glance()).toList());
    print(Maps.transformValues(facts, Exports::typed), Comparison.table(facts));
  }

  Backend backend() {
    return insides.backend(client);
  }

  Run find(String name) {
    return insides.find(client, name);
  }

  /** Finds an experiment, and tells of a newer run of its name. */
  Run open(String name) {
    Run run = find(name);
    Namesakes.newer(backend(), run.glance()).ifPresent(terminal::say);
    return run;
  }

  void events(String name) {
    List<String> events = open(name).events();
    if (json) {
      terminal.json(events);
    } else {
      events.forEach(event -> terminal.text(Terminal.flat(event)));
    }
  }

  void report(String name, @Nullable Path file, @Nullable Format chosen) {
    boolean printed = file == null ? json && chosen == null : file.toString().equals("-");
    Format format =
        chosen != null
            ? chosen
            : file != null && !printed ? Format.of(file) : json ? Format.JSON : Format.HTML;
    ExperimentResult result = insides.experiment(open(name)).result();
    if (printed) {
      terminal.data(format.render(result));
      return;
    }
    Path target = file != null ? file : Path.of(name + format.ending);
    try {
      // A history can be larger than the heap. Saving it replaces the file, which no pipe survives.
      if (format == Format.HISTORY
          && (!Files.exists(target) || Files.isRegularFile(target, NOFOLLOW_LINKS))) {
        result.saveHistory(target);
      } else {
        Files.write(target, format.render(result).getBytes(UTF_8));
      }
    } catch (IOException e) {
      throw new KatibException(
          "Cannot write " + target + ": " + e + ". Check that its folder exists and is writable.",
          e);
    }
    print(Map.of("file", target.toString()), Terminal.flat(target.toString()));
  }

  void print(ExperimentResult result) {
    if (json) {
      terminal.data(Format.JSON.render(result));
    } else {
      terminal.text(result.toString());
    }
  }

  /** Prints an experiment's row of the list. */
  void print(Snapshot snapshot) {
    ObjectNode row = Overview.of(snapshot);
    print(row, Overview.table(List.of(row)));
  }

  /** Prints one or the other, as the user has asked. */
  void print(Object data, String text) {
    if (json) {
      terminal.json(data);
    } else {
      terminal.text(text);
    }
  }

  /** What a report can be. */
  enum Format {
    HTML(".html"),
    CSV(".csv"),
    JSON(".json"),
    HISTORY("-history.csv");

    private final String ending;

    Format(String ending) {
      this.ending = ending;
    }

    static Format of(Path file) {
      String name = file.toString().toLowerCase(Locale.ROOT).replaceFirst("\\.htm$", ".html");
      for (Format format : values()) {
        if (name.endsWith(format.ending)) {
          return format;
        }
      }
      throw new IllegalArgumentException(
          "Cannot tell the format of "
              + Names.quote(file.toString())
              + ". End it with .html, .csv or .json, or give --format.");
    }

    String render(ExperimentResult result) {
      return switch (this) {
        case HTML -> result.toHtml();
        case HISTORY -> result.toHistoryCsv();
        case CSV -> result.toCsv();
        case JSON -> result.toJson() + "\n";
      };
    }
  }
}
