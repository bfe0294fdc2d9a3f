package io.katib4j.examples;

import io.katib4j.dl4j.KatibListener;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Path;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;

/**
 * Tunes a classifier of handwritten digits, and saves a report. Trials share long-lived JVMs, so
 * ND4J and the images in {@link Digits} are loaded once in each.
 */
public final class TuneDigits {
  private TuneDigits() {}

  public static void main(String[] args) {
    TuneSpec spec =
        TuneSpec.builder("digits")
            .parameter("lr", Search.logUniform(1e-4, 1e-1))
            .parameter("hidden", Search.integer(16, 256))
            .parameter("activation", Search.choice("relu", "tanh"))
            .constant("epochs", 20)
            .maximize("accuracy")
            .additionalMetrics("loss")
            .algorithm(Algorithm.auto().seed(7))
            .earlyStopping(EarlyStopping.auto())
            .maxTrials(30)
            .parallelTrials(2)
            .reuseJvms(true)
            .maxFailedTrials(3)
            .build();

    try (KatibClient katib = KatibClient.local()) {
      ExperimentResult result =
          katib
              .tune(
                  spec,
                  trial -> {
                    MultiLayerNetwork network =
                        Digits.network(
                            trial.getDouble("lr"),
                            trial.getInt("hidden"),
                            trial.getString("activation"));
                    network.addListeners(
                        KatibListener.builder().validation(Digits.validation()).build());
                    network.fit(Digits.training(), trial.getInt("epochs"));
                  })
              .await();
      System.out.println(result);
      Path report = Path.of("digits.html").toAbsolutePath();
      result.save(report);
      System.out.println("Report: " + report);
    }
  }
}
