package io.katib4j.compat.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The code in the manual's pages. */
public final class Samples {
  /** Kept off the tests' class path, which is shipped to trials. */
  public static final Path MLFLOW = Checkout.ROOT.resolve("compat-tests/target/mlflow-client.jar");

  private static final String IMPORTS =
      "import io.katib4j.*; import io.katib4j.dl4j.*; import io.katib4j.examples.*; import"
          + " io.katib4j.testing.*; import io.katib4j.tune.*; import java.nio.file.*; import"
          + " java.util.*; import org.deeplearning4j.nn.multilayer.*;\n";

  private Samples() {}

  /** Returns a page's samples in a language. Group 1 is any {@code no-run}, and 2 the code. */
  public static List<MatchResult> in(Path page, String language) throws IOException {
    return Pattern.compile("(?ms)^```" + language + "( no-run)?\\R(.*?)^```")
        .matcher(Files.readString(page))
        .results()
        .toList();
  }

  /** Returns the one sample in a language that a page under docs has. */
  public static String only(String page, String language) throws IOException {
    List<MatchResult> samples = in(Checkout.ROOT.resolve("docs").resolve(page), language);
    assertThat(samples).as("%s samples of %s", language, page).hasSize(1);
    return samples.get(0).group(2);
  }

  /** Makes a class of Java statements. */
  public static String program(String name, String body) {
    return IMPORTS
        + "class "
        + name
        + " { public static void main(String[] args) throws Exception {\n"
        + body
        + "}}";
  }
}
