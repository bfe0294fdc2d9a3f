package io.katib4j.tune.internal.cluster.delivery;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.tune.internal.bundle.Bundle;
import java.time.Duration;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How bundles reach pods, and where those may run. */
public record DeliverySettings(
    Images images, Storage storage, PodOptions pod, Duration startTimeout) {

  /** Returns whether experiments have a claim, for their bundle or only for what they keep. */
  public boolean hasClaim() {
    return images.repository() == null || storage.given() != null;
  }

  /** With a repository, bundles are delivered as images. */
  public record Images(
      @Nullable String base, @Nullable String repository, boolean insecure, String architecture) {
    String baseFor(Bundle bundle) {
      return baseFor(bundle.javaVersion());
    }

    public String baseFor(int java) {
      int release =
          IntStream.of(17, 21, 25).filter(longTerm -> longTerm >= java).findFirst().orElse(java);
      return base != null ? base : "eclipse-temurin:" + release + "-jre";
    }
  }

  /** The claim that the user gave, or else how to make ours. */
  public record Storage(
      @Nullable String given, @Nullable String storageClass, String size, boolean readWriteMany) {
    public String claim() {
      return requireNonNullElse(given, "katib4j");
    }
  }
}
