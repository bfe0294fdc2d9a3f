package io.katib4j.tune;

import io.katib4j.tune.internal.cli.ManifestCheck;
import io.katib4j.tune.internal.cli.Terminal;
import java.util.Arrays;
import java.util.List;

/** {@link Manifests#check} as a command. */
public final class CheckManifests {
  private static final String USAGE =
      """
      Usage: CheckManifests FILE...
      Checks Katib Experiments, with no cluster. The file - is standard input.
      Exits with 1 if any has an error, and with 2 if one cannot be read.\
      """;

  private CheckManifests() {}

  /** Prints each problem of the named files as {@code FILE:LINE: error: MESSAGE}. */
  public static void main(String[] args) {
    if (args.length == 0 || Arrays.stream(args).anyMatch(word -> word.matches("-.+"))) {
      boolean asked = List.of(args).contains("--help") || List.of(args).contains("-h");
      (asked ? System.out : System.err).println(USAGE);
      System.exit(asked ? 0 : 2);
    }
    int status = ManifestCheck.run(List.of(args), Terminal.system(), /* json= */ false);
    if (status != 0) {
      System.exit(status);
    }
  }
}
