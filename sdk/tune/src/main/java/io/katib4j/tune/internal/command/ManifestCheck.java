package io.katib4j.tune.internal.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.tune.ManifestProblem;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.file.SearchFile;
import io.katib4j.tune.internal.manifest.Documents;
import io.katib4j.tune.internal.manifest.Manifest;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;

/** The check of manifests and search files, as a command. */
public final class ManifestCheck {
  private ManifestCheck() {}

  /** Prints the problems of every file, and returns the exit code of the worst. */
  public static int run(List<String> files, Terminal terminal, boolean json) {
    ArrayNode all = Json.MAPPER.createArrayNode();
    int status = Exit.OK;
    for (String file : files) {
      ObjectNode entry = all.addObject().put("file", file);
      ArrayNode found = entry.putArray("problems");
      List<ManifestProblem> problems;
      try {
        Path path = Disk.path(file);
        byte[] bytes = file.equals("-") ? Documents.bytes(terminal.in()) : Documents.bytes(path);
        SearchFile search = new SearchFile(path, bytes);
        problems = search.isSearch() ? search.check() : Manifest.read(bytes).problems();
      } catch (IOException | KatibException | InvalidPathException e) {
        entry.put("error", e.getMessage());
        terminal.say(String.valueOf(e.getMessage()));
        status = Exit.USAGE;
        continue;
      }
      for (ManifestProblem problem : problems) {
        status = Math.max(status, problem.isError() ? Exit.ERROR : Exit.OK);
        found
            .addObject()
            .put("line", problem.line())
            .put("severity", problem.isError() ? "error" : "warning")
            .put("message", problem.message());
        if (!json) {
          terminal.text(Terminal.flat(file + ":" + problem));
        }
      }
      if (!json && problems.isEmpty()) {
        terminal.text(Terminal.flat(file) + ": no problems");
      }
    }
    if (json) {
      terminal.json(all);
    }
    return status;
  }
}
