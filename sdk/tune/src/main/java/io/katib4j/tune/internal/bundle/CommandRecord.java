package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.program.Program;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Writes down in a study which command it tunes. */
public final class CommandRecord {
  private CommandRecord() {}

  /** Keeps the directory that the study has for these words, and otherwise takes this JVM's. */
  public static Study of(Study study, Map<String, Path> shipped, Objective objective) {
    if (!(objective instanceof Program program)) {
      return study.withCommand(null);
    }
    List<String> words = program.words();
    Invocation given = study.command();
    Map<String, String> digests = new TreeMap<>();
    shipped.forEach((name, path) -> digests.put(Invocation.shipped(name), digest(path)));
    Map<String, String> files = new TreeMap<>();
    shipped.forEach((name, path) -> files.put(name, path.toAbsolutePath().toString()));
    Path directory = Path.of(given != null && given.words().equals(words) ? given.directory() : "");
    return study.withCommand(
        new Invocation(words, Invocation.of(words, directory).directory(), digests, files));
  }

  /** Returns a digest of a file's content, or of a folder's names and contents. */
  private static String digest(Path root) {
    try (Stream<Path> paths = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
      StringBuilder listing = new StringBuilder();
      for (Path file : paths.filter(Files::isRegularFile).sorted().toList()) {
        listing.append(root.relativize(file)).append('\0').append(Digests.of(file));
      }
      return Digests.of(listing.toString().getBytes(UTF_8));
    } catch (IOException | UncheckedIOException e) {
      throw new KatibException("Cannot read " + root + ": " + e + ". Check the spec's files.", e);
    }
  }
}
