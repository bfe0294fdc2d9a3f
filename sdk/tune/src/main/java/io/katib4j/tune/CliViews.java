package io.katib4j.tune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.ExperimentNotFoundException;
import io.katib4j.KatibException;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.cli.Overview;
import io.katib4j.tune.internal.cli.Terminal;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.run.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The commands that only read. */
record CliViews(Terminal terminal, boolean json, KatibClient client) {
  void list() {
    List<ObjectNode> rows = new ArrayList<>();
    for (String name : client.list()) {
      try {
        rows.add(Overview.of(client.find(name).glance()));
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
      terminal.say("There are no experiments " + client.backend().location() + ".");
    } else {
      terminal.text(Overview.table(rows));
    }
  }

  void show(String name) {
    ExperimentResult result = client.get(name).result();
    print(result);
    result.snapshot.notes().forEach(terminal::say);
    if (result.snapshot.obstacle() != null) {
      terminal.say(result.snapshot.obstacle());
    }
  }

  void events(String name) {
    List<String> events = client.get(name).events();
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
    ExperimentResult result = client.get(name).result();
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
    if (json) {
      terminal.json(Map.of("file", target.toString()));
    } else {
      terminal.text(Terminal.flat(target.toString()));
    }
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
    if (json) {
      terminal.json(Overview.of(snapshot));
    } else {
      terminal.text(Overview.table(List.of(Overview.of(snapshot))));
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
