package io.katib4j.tune.internal.cluster.delivery;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.TrialJvm;
import java.time.Duration;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How bundles reach pods, and where those may run. */
public record DeliverySettings(
    Images images, Storage storage, PodOptions pod, Duration startTimeout) {

  /** With a repository, bundles are delivered as images. */
  public record Images(
      @Nullable String base,
      @Nullable String java,
      @Nullable String repository,
      boolean insecure,
      String architecture) {
    String baseFor(Bundle bundle) {
      return baseFor(bundle.javaVersion());
    }

    public String baseFor(int bytecode) {
      return base != null ? base : javaFor(bytecode);
    }

    /** Code may call what its compiler's JDK has, and preview features need their own release. */
    String javaFor(int bytecode) {
      boolean exact = TrialJvm.inheritedOptions().contains("--enable-preview");
      return java != null ? java : temurin(Math.max(bytecode, Runtime.version().feature()), exact);
    }

    /**
     * CRI-O refuses short names. Bases after noble need a newer kernel, but it ends with Java 26.
     */
    static String temurin(int java, boolean exact) {
      int release =
          IntStream.of(17, 21, 25)
              .filter(longTerm -> longTerm >= java && !exact)
              .findFirst()
              .orElse(java);
      return "docker.io/library/eclipse-temurin:"
          + release
          + ((release > 17 && release < 23 && release != 21) || release > 26
              ? "-jre"
              : "-jre-noble");
    }
  }

  /** The claim that the user gave, or else how to make ours. */
  public record Storage(
      @Nullable String given,
      @Nullable String storageClass,
      @Nullable String size,
      boolean readWriteMany) {
    static final String OURS = "katib4j";

    public String claim() {
      return requireNonNullElse(given, OURS);
    }
  }
}
