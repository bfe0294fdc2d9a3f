package io.katib4j.compat.matrix;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.katib4j.compat.support.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.function.Executable;

/**
 * Makes a test of each case, and writes their results between two markers of docs/compatibility.md.
 */
final class Table {
  private final String section;
  private final List<String> rows = Collections.synchronizedList(new ArrayList<>());

  Table(String section) {
    this.section = section;
  }

  DynamicTest row(String axis, String name, Executable check) {
    int index = rows.size();
    String start = "| " + axis + " | " + name + " | ";
    rows.add(start + "**fails** |");
    return dynamicTest(
        axis + ": " + name,
        () -> {
          check.execute();
          rows.set(index, start + "passes |");
        });
  }

  void write() throws IOException {
    write(section, rows);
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
            + "| Axis | Case | Result |\n| --- | --- | --- |\n"
            + String.join("\n", rows)
            + "\n"
            + marker
            + parts[2]);
  }
}
