package io.katib4j.compat.matrix;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.katib4j.compat.support.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.function.Executable;

/**
 * Makes a test of each case, and writes their results between two markers of docs/compatibility.md.
 */
final class Table {
  private final String section;
  private final Map<String, List<String>> axes = Collections.synchronizedMap(new LinkedHashMap<>());

  Table(String section) {
    this.section = section;
  }

  DynamicTest row(String axis, String name, Executable check) {
    List<String> cases =
        axes.computeIfAbsent(axis, key -> Collections.synchronizedList(new ArrayList<>()));
    int index = cases.size();
    cases.add("**Fails:** " + name);
    return dynamicTest(
        axis + ": " + name,
        () -> {
          check.execute();
          cases.set(index, name);
        });
  }

  void write() throws IOException {
    write(
        section,
        axes.entrySet().stream()
            .map(axis -> "| " + axis.getKey() + " | " + String.join("<br>", axis.getValue()) + " |")
            .toList());
  }

  /** Tables that run side by side share the page. */
  private static synchronized void write(String section, List<String> rows) throws IOException {
    Path page = Checkout.ROOT.resolve("docs/compatibility.md");
    String marker = "<!-- " + section + " -->\n";
    String[] parts = Files.readString(page).split(marker, -1);
    assertThat(parts).as("%s twice in %s", marker, page).hasSize(3);
    Files.writeString(
        page,
        parts[0]
            + marker
            + "| Axis | Cases that pass |\n| --- | --- |\n"
            + String.join("\n", rows)
            + "\n"
            + marker
            + parts[2]);
  }
}
