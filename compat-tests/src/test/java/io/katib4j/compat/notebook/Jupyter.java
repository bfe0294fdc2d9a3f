package io.katib4j.compat.notebook;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The JJava kernel under nbclient, and Chromium. */
final class Jupyter {
  static final ObjectMapper JSON = new ObjectMapper();

  private Jupyter() {}

  /**
   * Returns the command that runs a notebook in a folder, whose result {@link #cells} then reads.
   */
  static Command execute(Path folder, String notebook) throws IOException {
    return python(
            "execute.py", Files.writeString(folder.resolve("in.ipynb"), notebook), "out.ipynb")
        .in(folder);
  }

  static List<JsonNode> cells(Path folder) throws IOException {
    return JSON.readTree(folder.resolve("out.ipynb").toFile())
        .path("cells")
        .valueStream()
        .filter(cell -> cell.has("outputs"))
        .toList();
  }

  /** Makes a notebook. A cell that starts with the comment {@code //interrupt} is interrupted. */
  static String notebook(String... sources) {
    ObjectNode notebook = JSON.createObjectNode().put("nbformat", 4).put("nbformat_minor", 4);
    notebook.putObject("metadata");
    for (String source : sources) {
      ObjectNode cell =
          notebook
              .withArray("/cells")
              .addObject()
              .put("cell_type", "code")
              .put("source", source)
              .putNull("execution_count");
      cell.putArray("outputs");
      ArrayNode tags = cell.putObject("metadata").putArray("tags");
      if (source.startsWith("//interrupt")) {
        tags.add("interrupt").add("raises-exception");
      }
    }
    return notebook.toString();
  }

  /** Returns a cell's last output in one format. */
  static String shown(JsonNode cell, String type) {
    JsonNode outputs = cell.path("outputs");
    return outputs
        .path(outputs.size() - 1)
        .path("data")
        .path(type)
        .valueStream()
        .map(JsonNode::asText)
        .collect(joining());
  }

  /** Opens pages, and returns what each showed in each of a reader's situations, by its name. */
  static JsonNode browse(List<Path> pages) throws Exception {
    return JSON.readTree(python("browse.py", pages).succeed().out());
  }

  /** Does a reader's jobs on the reports in a folder, and returns what came of each. */
  static JsonNode doTasks(Path folder, List<String> queries) throws Exception {
    Object[] arguments = Stream.concat(Stream.of(folder), queries.stream()).toArray();
    return JSON.readTree(python("tasks.py", arguments).succeed().out());
  }

  static Command python(String script, Object... arguments) {
    return Command.of(
        Stream.concat(
                Stream.of(
                    Checkout.tool("python/bin/python"),
                    Checkout.TEST_CLASSES.resolve("notebook/" + script)),
                Arrays.stream(arguments))
            .toArray());
  }
}
