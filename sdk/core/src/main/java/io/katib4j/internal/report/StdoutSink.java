package io.katib4j.internal.report;

import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.proto.Observation;
import java.io.PrintStream;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Prints points as {@code TIME name=value}, which Katib's StdOut collector parses. */
final class StdoutSink implements Sink {
  private final Map<String, String> printedNames = new HashMap<>();

  @Override
  public String destination() {
    return "standard output";
  }

  @Override
  public void send(Batch batch) throws Failure {
    if (!print(batch)) {
      throw new Failure("it is closed, or its disk is full", true);
    }
  }

  /** Returns whether the stream took the points. Once it has failed, it never says so again. */
  boolean print(Batch batch) {
    List<Observation> rows = batch.observations();
    rows.sort(Comparator.comparing(Observation::time));
    StringBuilder lines = new StringBuilder();
    for (Observation row : rows) {
      lines.append(row.time()).append(' ');
      lines.append(printedNames.computeIfAbsent(row.name(), StdoutSink::printable));
      lines.append('=').append(row.value()).append(System.lineSeparator());
    }
    PrintStream out = System.out;
    out.print(lines);
    out.flush();
    return !out.checkError();
  }

  /** The collector would read {@code val/loss=1} as {@code loss=1}, which is another metric. */
  private static String printable(String name) {
    String printed = name.replaceAll("[^\\w|-]", "_");
    if (!printed.equals(name)) {
      Log.warn(
          "The metric "
              + Names.quote(name)
              + " is printed as "
              + Names.quote(printed)
              + ", because Katib's StdOut collector reads only letters, digits, _, - and | in a"
              + " name.");
    }
    return printed;
  }
}
