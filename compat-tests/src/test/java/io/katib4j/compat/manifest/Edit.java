package io.katib4j.compat.manifest;

import io.katib4j.compat.support.Checkout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** One of the manifests that {@code manifests/cases.txt} describes. */
record Edit(String name, Fate fate, String says, String yaml) {
  enum Fate {
    VALID,
    WARNED,
    REFUSED,
    STUCK,
    IGNORED,
    STOCK
  }

  static String base() throws IOException {
    return Checkout.resource("manifests/base.yaml");
  }

  static List<Edit> all() throws IOException {
    String base = base();
    return Arrays.stream(Checkout.resource("manifests/cases.txt").split("(?m)^== "))
        .skip(1)
        .map(text -> parse(base, text.lines().toList()))
        .toList();
  }

  /** Returns the marked line, or 0. */
  int line() {
    return (int) yaml.substring(0, yaml.indexOf("#!") + 1).lines().count();
  }

  @Override
  public String toString() {
    return name;
  }

  private static Edit parse(String base, List<String> steps) {
    String[] head = (steps.get(0) + " ").split(" ", 3);
    List<String> lines = new ArrayList<>(base.lines().toList());
    int at = 0;
    int indent = 0;
    for (String step : steps.subList(1, steps.size())) {
      if (step.startsWith("+")) {
        lines.add(at++, " ".repeat(indent) + step.substring(2));
      } else if (!step.isEmpty()) {
        int first =
            IntStream.range(0, lines.size())
                .filter(i -> lines.get(i).contains(step.substring(2)))
                .findFirst()
                .orElseThrow();
        indent = indent(lines.get(first));
        at = first + 1;
        while (at < lines.size() && indent(lines.get(at)) > indent) {
          at++;
        }
        if (step.startsWith("-")) {
          lines.subList(first, at).clear();
          at = first;
        }
      }
    }
    return new Edit(
        head[0],
        Fate.valueOf(head[1]),
        head[2].strip(),
        String.join("\n", lines).replace("name: base", "name: " + head[0]) + "\n");
  }

  private static int indent(String line) {
    return line.length() - line.stripLeading().length();
  }
}
