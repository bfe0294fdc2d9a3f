package io.katib4j.dl4j;

import static io.katib4j.dl4j.Models.batches;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Katib;
import io.katib4j.Objective;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.Decoder;
import io.katib4j.internal.trial.RunningTrial;
import io.katib4j.internal.trial.Scoring;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.testing.FixedTrial;
import io.katib4j.testing.InMemoryReporter;
import java.util.List;
import java.util.Map;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.dataset.DataSet;

class SecondModelTest {
  private static final DataSet DATA = Models.classes(3, 1);

  /** Runs a trial of an experiment that minimizes val_loss, and returns its values of that. */
  private static List<Double> run(Objective objective) throws Exception {
    Scoring scoring =
        new Scoring(
            "val_loss", false, null, Scoring.Pick.MIN, List.of(), List.of("val_loss"), Map.of());
    Decoder decoder = new Decoder(Map.of(), new Conditions(), Map.of());
    return FixedTrial.of(Map.of())
        .run(
            trial -> {
              ((RunningTrial) trial).join(new TrialPlan(scoring, new long[0], decoder, Map.of()));
              objective.run(trial);
            })
        .values("val_loss");
  }

  private static KatibListener.Builder listener() {
    return KatibListener.builder().validation(DATA);
  }

  private static void train(KatibListener... listeners) {
    MultiLayerNetwork network = Models.classifier(3);
    for (KatibListener listener : listeners) {
      network.setListeners(listener);
      network.fit(batches(DATA));
    }
  }

  @Test
  void aSecondModelIsRefusedHoweverItReports() {
    for (Objective second :
        List.<Objective>of(
            trial -> train(listener().build()),
            trial -> train(listener().reporter(Katib.reporter()).build()),
            trial -> listener().build().onEpochEnd(Models.classifier(3)),
            trial -> {
              SameDiff graph = Models.sameDiff();
              graph.addListeners(listener().build().forSameDiff("out"));
              graph.fit(batches(DATA), 1);
            })) {
      assertThatThrownBy(
              () ->
                  run(
                      trial -> {
                        train(listener().build());
                        second.run(trial);
                      }))
          .hasMessageContainingAll("val_loss", "Objective.scored", "repeats");
    }
    assertThatThrownBy(
            () ->
                run(
                    trial -> {
                      KatibListener shared = listener().build();
                      train(shared);
                      train(shared);
                    }))
        .hasMessageContaining("second model");
  }

  @Test
  void aScoredTrialMayHaveFolds() throws Exception {
    assertThat(
            run(
                Objective.scored(
                    trial -> {
                      train(listener().build());
                      train(listener().build());
                      return 7;
                    })))
        .hasSize(3)
        .endsWith(7.0);
  }

  @Test
  void otherModelsMayReportWhatIsNotJudged() throws Exception {
    assertThat(
            run(
                trial -> {
                  train(KatibListener.builder().build());
                  train(listener().rename(Metric.VALIDATION_LOSS, "teacher").build());
                  train(listener().reporter(new InMemoryReporter()).build());
                  train(listener().build(), listener().build());
                }))
        .hasSize(2);
  }

  @ParameterizedTest
  @EnumSource
  void noWayToTrainMakesOneModelTwo(WaysToTrainTest.Way way) throws Exception {
    assertThat(run(trial -> way.train(Models.classifier(3), DATA, listener().build()))).hasSize(3);
  }
}
