package io.katib4j.tune.internal.command;

import static picocli.CommandLine.ScopeType.INHERIT;

import io.katib4j.internal.Names;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.KatibClient;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that go before or after any command: where experiments are, and how to print. */
final class Flags {
  @Option(
      names = "--home",
      paramLabel = "FOLDER",
      scope = INHERIT,
      description = "The folder. Default: KATIB4J_HOME or .katib4j")
  @Nullable Path home;

  @Option(
      names = "--cluster",
      scope = INHERIT,
      description = "Work on the cluster of the current context.")
  boolean cluster;

  @Option(
      names = "--pool",
      scope = INHERIT,
      description = "Work on the cluster, and tune there without Katib.")
  boolean pool;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      scope = INHERIT,
      description = "Work on the cluster of this context.")
  @Nullable String context;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      scope = INHERIT,
      description = "Work on the cluster, in this namespace.")
  @Nullable String namespace;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      scope = INHERIT,
      description = "Work on the cluster, with this kubeconfig.")
  @Nullable Path kubeconfig;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "text|json",
      scope = INHERIT,
      description = "How to print. Default: text.")
  @Nullable String output;

  @Option(names = "--json", scope = INHERIT, description = "The same as -o json.")
  boolean json;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = INHERIT,
      description = "Print this help.")
  boolean help;

  boolean wantsJson() {
    if (output != null && !output.matches("text|json")) {
      throw new IllegalArgumentException(
          "The output is "
              + Names.quote(output)
              + ", but must be text or json. For a file, run 'katib4j report NAME FILE'.");
    }
    return json || "json".equals(output);
  }

  boolean onCluster() {
    return cluster || pool || context != null || namespace != null || kubeconfig != null;
  }

  /** Opens it for a new experiment, whose folder need not exist yet. */
  KatibClient openToTune(@Nullable String image) {
    if (image != null && !onCluster()) {
      throw new IllegalArgumentException(
          "--image is for a cluster. Add --cluster, or leave it out.");
    }
    return home != null && !onCluster() && !Files.exists(home)
        ? KatibClient.local(home)
        : open(image);
  }

  KatibClient open(@Nullable String image) {
    if (home != null && onCluster()) {
      throw new IllegalArgumentException(
          "--home names a local folder, and other flags a cluster. Give one or the other.");
    }
    if (home != null && !Files.isDirectory(home)) {
      throw new IllegalArgumentException(
          "There is no folder " + home + ". Give --home the one that holds 'experiments'.");
    }
    if (home != null
        && !Files.exists(home.resolve("experiments"))
        && Files.isDirectory(home.resolve(".katib4j"))) {
      throw new IllegalArgumentException(
          "The folder "
              + home
              + " holds no 'experiments'. Did you mean --home "
              + home.resolve(".katib4j")
              + "?");
    }
    if (!onCluster()) {
      return home == null ? KatibClient.local() : KatibClient.local(home);
    }
    ClusterOptions.Builder options = ClusterOptions.builder();
    if (pool) {
      options.katib(false);
    }
    if (image != null) {
      options.baseImage(image);
    }
    if (kubeconfig != null) {
      options.kubeconfig(kubeconfig);
    }
    if (context != null) {
      options.context(context);
    }
    if (namespace != null) {
      options.namespace(namespace);
    }
    return KatibClient.connect(options.build());
  }
}
