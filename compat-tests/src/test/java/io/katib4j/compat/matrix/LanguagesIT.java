package io.katib4j.compat.matrix;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Compiles the samples of docs/languages.md and the cases in the resource folder "languages", and
 * runs them in child JVMs. A case whose name ends in "fixed" follows the advice for its namesake.
 */
@Tag("full")
@Execution(ExecutionMode.CONCURRENT)
class LanguagesIT {
  private static final Table TABLE = new Table("mvn verify -Pfull, languages");

  /** Lines of output, where "..." stands for any text. */
  private static final String EVERYWHERE =
      """
      reference: {loss=103.0}
      scored: {loss=6.0}
      not scored: {}
      companion: {loss=12.0}
      captures: {loss=25.0, units=10.0}
      lazy: {loss=11.0}
      singleton: {loss=1.0}
      class: Cannot ship the objective: the variable "plain", a cases.Plain, ...Serializable...
      class, fixed: {loss=105.0}
      this: Cannot ship the objective: its enclosing object, "this", a cases.Trainer, ...local vals...
      this, fixed: {loss=18.0}
      receiver: Cannot ship the objective: the receiver of its method reference, a cases.Trainer, ...
      receiver, fixed: {loss=21.0}
      var: Cannot ship the objective: it assigns the captured var "calls". ...
      var in a class: Cannot ship the objective: it assigns the captured var "runs". ...
      state: {loss=24.0}
      lazy state: {loss=5.0}
      """;

  private static final String KOTLIN =
      """
      with: Cannot ship the objective: the receiver "this@with", ...": java.io.Serializable".
      object: ...a cases.Settings, ...Use the object by its name inside a lambda, or declare...
      object, fixed: {loss=27.0}
      function: Cannot ship the objective: the variable "square", ...@JvmSerializableLambda.
      function, fixed: {loss=9.0}
      function as objective: ...the function that it calls, ...@JvmSerializableLambda.
      function as objective, fixed: {loss=103.0}
      top-level var: {loss=9.0}
      inherits: {loss=4.0}
      data object: {loss=4.0}
      """;

  private static final String SCALA =
      """
      numbers: {loss=0.25, units=7.0}
      function: {loss=9.0}
      return: Cannot ship the objective: its "return" ...Move its body to a def...
      return, fixed: {loss=103.0}
      """;

  private static final String SCALA_2 = "App: {loss=15.0}\n";

  private static final String SCALA_3 =
      """
      enum: {loss=1.0}
      App: Cannot ship the objective: in Scala 3 ...use @main.
      App, fixed: {loss=103.0}
      top-level var: {loss=9.0}
      """;

  /** A language's name, which of the page's samples in its fence is its own, and its cases. */
  private record Language(
      String name, String fence, int sample, List<String> sources, String expected) {}

  private static final Map<String, Language> LANGUAGES =
      Map.of(
          "kotlin-2",
          new Language("Kotlin", "kotlin", 0, List.of("Cases.kt"), KOTLIN),
          "scala-2",
          new Language("Scala", "scala", 0, List.of("Cases.scala", "Main2.scala"), SCALA + SCALA_2),
          "scala-3",
          new Language(
              "Scala", "scala", 1, List.of("Cases.scala", "Main3.scala"), SCALA + SCALA_3));

  @TempDir static Path folder;

  @AfterAll
  static void writeTable() throws IOException {
    TABLE.write();
  }

  @TestFactory
  List<DynamicTest> languages() throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    for (Case each : Case.of("language")) {
      Language language = LANGUAGES.get(each.name());
      String version = each.words().get(1).replaceAll(".*:", "");
      tests.add(
          TABLE.row(
              "Language",
              language.name()
                  + " "
                  + version
                  + ": lambdas, function references, refusals and their fixes",
              () -> check(each, language)));
    }
    return tests;
  }

  private static void check(Case compiler, Language language) throws Exception {
    assertThat(compiler.folder().resolve("classpath.txt"))
        .as("the compiler, which a build with -Pfull downloads")
        .exists();
    boolean kotlin = language.fence().equals("kotlin");
    Path home = folder.resolve(compiler.name());
    Path classes = Files.createDirectories(home.resolve("classes"));
    List<Path> libraries =
        Checkout.concat(
            Checkout.TUNE_PATH,
            compiler.classPath().stream()
                .filter(
                    jar ->
                        jar.getFileName().toString().matches("(kotlin-stdlib|scala3?-library).*"))
                .toList());
    Path sample =
        Files.writeString(
            home.resolve(kotlin ? "Tune.kt" : "Tune.scala"),
            Samples.in(Checkout.ROOT.resolve("docs/languages.md"), language.fence())
                .get(language.sample())
                .group(2));
    Command.java(
            "-cp",
            Command.join(compiler.classPath()),
            compiler.words().get(0),
            kotlin ? List.of("-no-stdlib") : List.of(),
            "-classpath",
            Command.join(libraries),
            "-d",
            classes,
            sample,
            language.sources().stream()
                .map(name -> Checkout.TEST_CLASSES.resolve("languages/" + name))
                .toList())
        .succeed();
    List<Path> path = Checkout.concat(List.of(classes), libraries);

    assertThat(run(path, home, kotlin ? "TuneKt" : "Tune")).containsExactly("0.5 Large 0.25");

    List<String> lines = run(path, home, kotlin ? "cases.CasesKt" : "cases.Main");
    List<String> expected = (EVERYWHERE + language.expected()).lines().toList();
    assertThat(expected)
        .allSatisfy(line -> assertThat(lines).anyMatch(each -> each.matches(pattern(line)), line));
    assertThat(lines).hasSameSizeAs(expected);
  }

  /** Returns what a program printed, and the warnings that it drew. */
  private static List<String> run(List<Path> path, Path home, String main) throws Exception {
    Command program =
        Command.java("-cp", Command.join(path), main)
            .env("KATIB4J_HOME", home.resolve("store"))
            .in(home)
            .succeed();
    List<String> lines = new ArrayList<>(program.out().lines().toList());
    program
        .err()
        .lines()
        .filter(line -> line.contains("WARNING"))
        .forEach(line -> lines.add(line.replace("[katib4j] ", "")));
    return lines;
  }

  private static String pattern(String line) {
    return "\\Q" + line.replace("...", "\\E.*\\Q") + "\\E";
  }
}
