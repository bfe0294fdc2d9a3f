package io.katib4j.compat.backend;

import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A program that tunes in a folder, for tests that end it. From the third on, trials wait for a
 * file.
 */
public final class Driver {
  private Driver() {}

  public static void main(String[] args) {
    try (KatibClient katib = KatibClient.local(Path.of(args[0]))) {
      start(katib, args[1]).await();
    }
  }

  static Experiment start(KatibClient katib, String gate) {
    TuneSpec spec =
        TuneSpec.builder("lasting")
            .parameter("x", Search.uniform(0, 1))
            .minimize("loss")
            .maxTrials(4)
            .parallelTrials(2)
            .jvmOptions("-XX:TieredStopAtLevel=1")
            .build();
    return katib.tune(
        spec,
        trial -> {
          System.out.println("pid " + ProcessHandle.current().pid());
          while (!trial.name().matches(".*t[12]") && !Files.exists(Path.of(gate))) {
            Thread.sleep(50);
          }
          trial.reportMetric("loss", trial.getDouble("x"));
        });
  }
}
