package io.katib4j.tune.internal.cluster;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Address;
import io.katib4j.tune.ResumePolicy;
import io.katib4j.tune.internal.bundle.Bundle;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The values of {@code ClusterOptions}. */
public record ClusterSettings(
    Login login,
    Address dbManager,
    Images images,
    Storage storage,
    PodOptions pod,
    boolean retain,
    ResumePolicy resumePolicy,
    Duration startTimeout) {

  /** A null part comes from the environment. */
  public record Login(
      @Nullable Path kubeconfig, @Nullable String context, @Nullable String namespace) {}

  /** With a repository, bundles are delivered as images. */
  public record Images(
      @Nullable String base, @Nullable String repository, boolean insecure, String architecture) {
    String baseFor(Bundle bundle) {
      int java = bundle.javaVersion();
      int release =
          IntStream.of(17, 21, 25).filter(longTerm -> longTerm >= java).findFirst().orElse(java);
      return base != null ? base : "eclipse-temurin:" + release + "-jre";
    }
  }

  /** The claim that the user gave, or else how to make ours. */
  public record Storage(
      @Nullable String given, @Nullable String storageClass, String size, boolean readWriteMany) {
    String claim() {
      return requireNonNullElse(given, "katib4j");
    }
  }
}
