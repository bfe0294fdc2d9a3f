package io.katib4j.compat.trainer;

import io.katib4j.Katib;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;

/** A program that runs one local trial. */
public final class Searching {
  private Searching() {}

  public static void main(String[] args) {
    TuneSpec spec =
        TuneSpec.builder("inside")
            .parameter("x", Search.uniform(0, 1))
            .minimize("loss")
            .maxTrials(1)
            .build();
    try (KatibClient katib = KatibClient.local()) {
      System.out.println(
          "best "
              + katib
                  .tune(spec, trial -> Katib.reportMetric("loss", 0.5))
                  .await()
                  .best()
                  .objective());
    }
  }
}
