package io.katib4j.tune.internal.spec;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The command that an experiment tunes.
 *
 * @param words the program and its arguments, with their placeholders; none if they are sealed from
 *     this user
 * @param directory where it runs, if that is on the machine that started it
 * @param digests the SHA-256 of each file that it names, by that name
 * @param files where each of the spec's files was shipped from
 */
public record Invocation(
    List<String> words, String directory, Map<String, String> digests, Map<String, String> files) {
  /** What anybody may know of a command, whose words may hold a secret. */
  public static final Invocation SEALED = new Invocation(List.of(), "", Map.of(), Map.of());

  public static Invocation of(List<String> words, Path directory) {
    return new Invocation(
        words, directory.toAbsolutePath().normalize().toString(), Map.of(), Map.of());
  }

  /** Returns the name among the digests of one of the spec's files. */
  public static String shipped(String name) {
    return "${trialFiles." + name + "}";
  }

  public static boolean isShipped(String name) {
    return name.startsWith("${trialFiles.");
  }

  public Invocation withDigests(Map<String, String> others) {
    return new Invocation(words, directory, others, files);
  }
}
