package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.Objective;
import io.katib4j.internal.trial.SealedObjective;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BundlerTest {
  private static final Study STUDY =
      new Study(
          "a",
          List.of(),
          Map.of(),
          new Goal("loss", false, null, List.of(), Map.of()),
          new AlgorithmSpec("random", Map.of()),
          new Budget(1, 1, null),
          new Limits(0, null),
          null,
          List.of(),
          new Resources(null, null, Map.of(), List.of()));

  private static final String LARGE = "hunter2".repeat(SealedObjective.SMALL_BYTES);

  @TempDir Path folder;

  @Test
  void aBundleForAClusterLoadsOnlyWithItsSeal() throws IOException {
    for (String secret : List.of("hunter2", LARGE)) {
      try (Bundle bundle = build(holding(secret));
          ZipFile jar = new ZipFile(bundle.staging().resolve(TrialPlan.LAUNCHER).toFile())) {
        byte[] bundled =
            jar.getInputStream(jar.getEntry(TrialPlan.OBJECTIVE_RESOURCE)).readAllBytes();
        assertThat(new String(bundled, UTF_8)).doesNotContain("hunter2");
        assertThat(
                new String(SealedObjective.open(Files.readAllBytes(bundle.seal()), bundled), UTF_8))
            .contains(secret);
        assertThat(bundle.files()).extracting(BundleFile::source).doesNotContain(bundle.seal());
        BundleCheck.run(bundle, STUDY.resources());
      }
    }
  }

  @Test
  void anotherUsersSealDiffersAndOpensNothing() throws IOException {
    byte[] objective = LARGE.getBytes(UTF_8);
    SealedObjective ours = SealedObjective.ofLarge(objective, Salt.of(folder));
    SealedObjective theirs = SealedObjective.ofLarge(objective, Salt.of(folder.resolve("no/home")));

    assertThat(SealedObjective.ofLarge(objective, Salt.of(folder)).bundled)
        .isEqualTo(ours.bundled)
        .isNotEqualTo(theirs.bundled);
    assertThatIOException()
        .isThrownBy(() -> SealedObjective.open(theirs.secret, ours.bundled))
        .withMessageContaining("does not open");
  }

  @Test
  void theSameObjectiveGivesTheSameBundleAndALargeOneChangesOnlyItsLauncher() throws IOException {
    try (Bundle first = build(holding(LARGE));
        Bundle same = build(holding(LARGE));
        Bundle other = build(holding(LARGE + 1))) {
      assertThat(same.id()).isEqualTo(first.id()).isNotEqualTo(other.id());
      List<String> known = first.files().stream().map(BundleFile::digest).toList();
      assertThat(other.files())
          .filteredOn(file -> !known.contains(file.digest()))
          .extracting(BundleFile::path)
          .containsExactly("trial.jar");
    }
  }

  @Test
  void aValueThatCannotTravelIsNamed() {
    int fine = 1;
    List<Object> workers = List.of(new Thread());
    Path data = folder;
    double[] huge = new double[10_000_000];
    assertRefused(
        trial -> trial.reportMetric("loss", fine + workers.size()),
        "the variable \"workers\"",
        "java.lang.Thread",
        "Create it inside");
    assertRefused(trial -> Files.size(data), "the variable \"data\"", "trial.file(name)");
    assertRefused(
        trial -> trial.reportMetric("loss", huge[0]),
        "the variable \"huge\"",
        "too large",
        "file(name, path)");
    assertRefused(trial -> Files.size(folder), "\"this\"", "local variables");
  }

  @Test
  void aLocalPathDrawsAWarning() throws IOException {
    File local = Files.createFile(folder.resolve("train.csv")).toFile();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    PrintStream original = System.err;
    System.setErr(new PrintStream(err, true, UTF_8));
    try {
      build(trial -> trial.reportMetric("loss", local.length())).close();
    } finally {
      System.setErr(original);
    }
    assertThat(err.toString(UTF_8)).hasLineCount(1).contains("train.csv");
  }

  @Test
  void otherPlatformsNativesAreLeftOutAndThePodsMustBeThere() throws IOException {
    List<Path> jars = new ArrayList<>();
    for (String name :
        List.of(
            "blas-1-macosx-arm64.jar",
            "blas-1-windows-x86_64.jar",
            "blas-1.jar",
            "blas-1-linux-x86_64-avx2.jar")) {
      jars.add(Jars.write(folder.resolve(name), Map.of("content", Jars.bytes(new byte[1]))));
    }
    Libraries libraries = new Libraries(folder, getClass(), new Platform("amd64"));
    libraries.addAll(jars);
    assertThat(libraries.files())
        .extracting(BundleFile::path)
        .containsExactly("lib/blas-1.jar", "lib/blas-1-linux-x86_64-avx2.jar");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Libraries(folder, getClass(), new Platform("arm64")).addAll(jars))
        .withMessageContainingAll("[blas-1]", "linux-arm64");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                new Platform("amd64")
                    .requireNativeEntries(List.of("org/bytedeco/openblas/macosx-arm64/lib.dylib")))
        .withMessageContaining("org/bytedeco/openblas");
  }

  private static Objective holding(String text) {
    return trial -> trial.reportMetric("loss", text.length());
  }

  private static void assertRefused(Objective objective, String... parts) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> build(objective).close())
        .withMessageContainingAll(parts);
  }

  private static Bundle build(Objective objective) throws IOException {
    return Bundler.build(
        STUDY,
        Map.of(),
        Map.of(),
        objective,
        new Bundler.Cluster(
            new Platform(
                System.getProperty("os.arch")
                    .replace("aarch64", "arm64")
                    .replace("x86_64", "amd64")),
            List.of("loss")));
  }
}
