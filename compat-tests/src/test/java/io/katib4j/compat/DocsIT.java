package io.katib4j.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The README and the pages under docs. */
class DocsIT {
  /** A sample marked {@code no-run} needs a cluster or earlier results, and is only compiled. */
  @Test
  void everySampleCompilesAndRuns(@TempDir Path folder) throws Exception {
    List<Path> path = Checkout.concat(List.of(folder), Checkout.examplesPath());
    List<Path> sources = new ArrayList<>();
    StringBuilder calls = new StringBuilder();
    for (Path page : pages()) {
      for (MatchResult sample : Samples.in(page, "java")) {
        Matcher whole = Pattern.compile("public class (\\w+)").matcher(sample.group(2));
        boolean isWhole = whole.find();
        String name =
            isWhole
                ? whole.group(1)
                : page.getFileName().toString().replaceAll("\\W", "_") + sources.size();
        sources.add(
            Files.writeString(
                folder.resolve(name + ".java"),
                isWhole ? sample.group(2) : Samples.program(name, sample.group(2))));
        calls.append(sample.group(1) == null ? name + ".main(args);\n" : "");
      }
    }
    sources.add(
        Files.writeString(folder.resolve("All.java"), Samples.program("All", calls.toString())));
    Files.copy(
        Checkout.ROOT.resolve("examples/manifests/digits-push.yaml"),
        Files.createDirectories(folder.resolve("examples/manifests")).resolve("digits-push.yaml"));

    Command.of(
            Command.THIS_JDK.resolve("bin/javac"),
            "-cp",
            Command.join(Checkout.concat(path, List.of(Samples.MLFLOW))),
            sources)
        .succeed();
    Command run = Command.java("-ea", "-cp", Command.join(path), "All").in(folder).succeed();

    assertThat(sources).hasSizeGreaterThan(10);
    assertThat(run.out()).contains("Experiment descent: SUCCEEDED").doesNotContain("FAILED");
    assertThat(folder.resolve("report.html")).content().contains("Learning curves");
  }

  @Test
  void everyLinkLeadsSomewhere() throws IOException {
    for (Path page : Checkout.concat(pages(), List.of(Checkout.ROOT.resolve("CHANGELOG.md")))) {
      for (MatchResult link :
          Pattern.compile("]\\((?!https:)([^)#]*)#?([^)]*)\\)")
              .matcher(Files.readString(page).replaceAll("(?ms)^```.*?^```", ""))
              .results()
              .toList()) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        assertThat(target).as("a link of %s", page).exists();
        if (!link.group(2).isEmpty()) {
          assertThat(
                  Files.readAllLines(target).stream()
                      .filter(line -> line.startsWith("#"))
                      .map(
                          line ->
                              line.replaceAll("[^\\w -]", "")
                                  .strip()
                                  .toLowerCase(Locale.ROOT)
                                  .replace(' ', '-')))
              .contains(link.group(2));
        }
      }
    }
  }

  private static List<Path> pages() throws IOException {
    try (Stream<Path> files = Files.list(Checkout.ROOT.resolve("docs"))) {
      return Stream.concat(
              Stream.of(Checkout.ROOT.resolve("README.md")),
              files.filter(file -> file.toString().endsWith(".md")).sorted())
          .toList();
    }
  }
}
