package io.katib4j.compat;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import io.katib4j.compat.support.Checkout;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.filter.JavadocLikePackageFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.output.OutputFilter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What was released keeps working. */
class BaselinesIT {
  private static final Path BASELINES = Checkout.ROOT.resolve("compat-tests/baselines");

  private static final List<String> CHANGED_IN_THREE =
      List.of("MetricsReporter", "Trial", "CheckManifests", "MetricPoint");

  static List<Path> apis() throws IOException {
    try (Stream<Path> files = Files.list(BASELINES)) {
      return files.filter(file -> file.toString().endsWith(".jar")).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("apis")
  void theRecordedApiIsUnbrokenButWhereTheChangelogSaysSo(Path api) throws IOException {
    List<String> changed = api.endsWith("api-3.jar") ? List.of() : CHANGED_IN_THREE;

    assertThat(broken(List.of(api), List.of(Checkout.CORE, Checkout.TUNE, Checkout.DL4J)))
        .map(type -> type.substring(type.lastIndexOf('.') + 1))
        .isEqualTo(changed);
    assertThat(changed).allMatch(Files.readString(Checkout.ROOT.resolve("CHANGELOG.md"))::contains);
  }

  @Test
  void aBreakWouldBeSeen() throws IOException {
    assertThat(broken(Checkout.CORE, Checkout.TUNE)).contains("io.katib4j.dl4j.KatibListener");
  }

  @Test
  void anExperimentInFormatOneOpensWhole(@TempDir Path folder) throws Exception {
    Path sample = copy("format-1", folder);

    try (KatibClient katib = KatibClient.local(folder)) {
      ExperimentResult result = katib.get("sample").result();

      assertHolds(result, sample);
      assertThat(result.trials())
          .extracting(TrialResult::state)
          .containsExactly(TrialState.SUCCEEDED, TrialState.EARLY_STOPPED, TrialState.FAILED);
      assertThat(result.best().history("loss"))
          .extracting(MetricPoint::value)
          .containsExactly(3.0, 2.0, 1.0);
      assertThat(result.best().log()).contains("training größe");
      assertThat(result.best().outputDirectory().resolve("model.txt")).hasContent("weights");
    }
  }

  @Test
  void anExperimentInFormatTwoOpensWhole(@TempDir Path folder) throws Exception {
    Path sample = copy("format-2", folder);

    try (KatibClient katib = KatibClient.local(folder)) {
      ExperimentResult result = katib.get("sample").result();

      assertHolds(result, sample);
      assertThat(result.paretoFront()).extracting(TrialResult::number).containsExactly(2, 1);
      assertThat(result.trials())
          .extracting(TrialResult::isFeasible)
          .containsExactly(true, true, false);
      assertThat(result.trials().get(0).has("depth")).isFalse();
      assertThat(result.best().history("loss"))
          .extracting(MetricPoint::value)
          .containsExactly(8.0, 7.0, 6.0);
      assertThat(result.best().histories()).containsKey("undeclared");
      assertThat(result.best().log(1)).contains("once", "training größe as rank 1");
      assertThat(result.best().outputDirectory().resolve("model.txt")).hasContent("weights");
    }
  }

  @Test
  void anExperimentInFormatThreeOpensWhole(@TempDir Path folder) throws Exception {
    Path sample = copy("format-3", folder);
    try (KatibClient katib = KatibClient.local(folder)) {
      ExperimentResult result = katib.get("sample").result();
      assertHoldsWithHistory(result, sample);
      assertThat(result.best().history("loss"))
          .extracting(MetricPoint::step)
          .containsExactly(5L, 10L, 20L);
    }
  }

  @Test
  void anExperimentInFormatFourOpensWhole(@TempDir Path folder) throws Exception {
    Path sample = copy("format-4", folder);
    try (KatibClient katib = KatibClient.local(folder)) {
      ExperimentResult result = katib.get("sample").result();

      assertHoldsWithHistory(result, sample);
      assertThat(result.best().history("loss"))
          .extracting(MetricPoint::value)
          .containsExactly(13.0, 12.0, 11.0);
      assertThat(result.best().message()).contains("attempt 2");
      assertThat(result.best().log()).contains("once", "loss=11");
      assertThat(result.best().outputDirectory().resolve("model.txt")).hasContent("weights");
    }
  }

  private static Path copy(String format, Path folder) throws IOException {
    Path sample = BASELINES.resolve(format);
    try (Stream<Path> files = Files.walk(sample.resolve("experiments"))) {
      for (Path file : files.toList()) {
        Files.copy(file, folder.resolve(sample.relativize(file)));
      }
    }
    return sample;
  }

  private static void assertHoldsWithHistory(ExperimentResult result, Path sample)
      throws IOException {
    assertHolds(result, sample);
    assertThat(result.toHistoryCsv().lines())
        .containsExactlyElementsOf(Files.readAllLines(sample.resolve("history.csv")));
  }

  private static void assertHolds(ExperimentResult result, Path sample) throws IOException {
    ObjectMapper json = new ObjectMapper();
    assertHolds(
        json.readTree(result.toJson()), json.readTree(sample.resolve("result.json").toFile()));
  }

  /** Later releases may add fields. */
  private static void assertHolds(JsonNode read, JsonNode recorded) {
    if (recorded.isObject()) {
      recorded
          .properties()
          .forEach(field -> assertHolds(read.path(field.getKey()), field.getValue()));
    } else if (recorded.isArray()) {
      assertThat(read).hasSameSizeAs(recorded);
      IntStream.range(0, recorded.size()).forEach(i -> assertHolds(read.get(i), recorded.get(i)));
    } else {
      // Constants were text before format 4.
      assertThat(recorded.isTextual() ? TextNode.valueOf(read.asText()) : read).isEqualTo(recorded);
    }
  }

  @Test
  void aMissingMethodWouldBeSeen() throws IOException {
    assertThat(broken(List.of(Checkout.TUNE), List.of(BASELINES.resolve("api.jar"))))
        .contains("io.katib4j.tune.Experiment");
  }

  private static List<String> broken(Path... jars) throws IOException {
    return broken(List.of(BASELINES.resolve("api.jar")), List.of(jars));
  }

  private static List<String> broken(List<Path> before, List<Path> after) throws IOException {
    JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
    options.setAccessModifier(AccessModifier.PROTECTED);
    options.getFilters().getExcludes().add(new JavadocLikePackageFilter("*.internal", false));
    Checkout.examplesPath().forEach(jar -> options.getClassPathEntries().add(jar.toString()));
    List<JApiClass> types =
        new JarArchiveComparator(options)
            .compare(
                before.stream().map(BaselinesIT::archive).toList(),
                after.stream().map(BaselinesIT::archive).toList());
    // The comparison keeps the private members of public classes, which are no API.
    Options visible = Options.newDefault();
    visible.setAccessModifier(AccessModifier.PROTECTED);
    new OutputFilter(visible).filter(types);
    return types.stream()
        .filter(type -> !type.isBinaryCompatible() || !type.isSourceCompatible())
        .map(JApiClass::getFullyQualifiedName)
        .toList();
  }

  private static JApiCmpArchive archive(Path jar) {
    return new JApiCmpArchive(jar.toFile(), Checkout.VERSION);
  }
}
