package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.trial.ChildProcesses;
import io.katib4j.internal.trial.SealedObjective;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.spec.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/** Loads a bundle's objective in a clean JVM on this machine, before anything is uploaded. */
public final class BundleCheck {
  private static final Duration LIMIT = Duration.ofMinutes(2);

  private BundleCheck() {}

  /** Throws KatibException if a trial would fail to load the objective. */
  public static void run(Bundle bundle, Resources resources) throws IOException {
    Path folder = bundle.staging().resolve("rehearsal");
    Files.createDirectories(folder.resolve("lib"));
    for (BundleFile file : bundle.files()) {
      if (file.layer() != BundleFile.Layer.DATA) {
        Files.copy(file.source(), folder.resolve(file.path()));
      }
    }

    Path log = folder.resolve("log");
    // The user's JVM options are for the pod, whose agents and memory this machine may not have.
    List<String> command =
        new ArrayList<>(List.of(TrialJvm.localJava(), "-XX:TieredStopAtLevel=1"));
    command.addAll(TrialJvm.inheritedOptions());
    resources.jvmOptions().stream()
        .filter(option -> option.matches("-D.*|--(add-opens|add-exports|enable-preview).*"))
        .forEach(command::add);
    command.addAll(List.of("-D" + TrialPlan.CHECK_PROPERTY + "=true", "-jar", TrialPlan.LAUNCHER));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().putAll(resources.env());
    builder
        .environment()
        .putAll(
            Map.of(
                "KATIB4J_MODE",
                "off",
                SealedObjective.VARIABLE,
                bundle.seal().toString(),
                ChildProcesses.MARK_VARIABLE,
                UUID.randomUUID().toString(),
                TrialPlan.PARENT_VARIABLE,
                Long.toString(ProcessHandle.current().pid())));
    Process process = builder.start();
    process.getOutputStream().close();
    if (!await(process, LIMIT)) {
      throw refusal("it had not loaded after " + LIMIT.toSeconds() + " s");
    }
    if (process.exitValue() != 0) {
      String printed = new String(Files.readAllBytes(log), UTF_8);
      String why =
          printed.replaceFirst("(?s).*?" + Pattern.quote(TrialPlan.FAILED_LINE), "").strip();
      // The bundle holds the pods' natives, which a laptop of another kind cannot load.
      if (!why.contains("UnsatisfiedLinkError")) {
        throw refusal(why);
      }
      Log.warn(
          "The objective loads native code as its class starts, which could not be checked on this"
              + " machine: "
              + why.lines().findFirst().orElse(""));
    }
  }

  /** Returns whether a process ended by itself in time. */
  static boolean await(Process process, Duration limit) {
    try {
      return process.waitFor(limit.toSeconds(), SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new KatibException("Checking the bundle was interrupted.", e);
    } finally {
      process.destroyForcibly();
    }
  }

  private static KatibException refusal(String why) {
    return new KatibException(
        "Nothing was uploaded, because the objective does not load in a clean JVM. The static"
            + " initializers of its class run again there; move it to a class of its own if they"
            + " need this program's state. "
            + why);
  }
}
