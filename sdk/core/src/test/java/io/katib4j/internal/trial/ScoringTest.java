package io.katib4j.internal.trial;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Logs;
import io.katib4j.internal.log.Point;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScoringTest {
  private static Scoring scoring(Scoring.Pick pick, String... required) {
    return new Scoring("loss", false, 2.0, pick, List.of("f1"), List.of(required), Map.of());
  }

  private static Map<String, Double> marks(String reports, boolean stopped) throws IOException {
    Journal journal = Logs.report(new Journal("loss", null), reports);
    assertThat(scoring(Scoring.Pick.MIN).conclude(journal, stopped, 0, false, null)).isNull();
    return marks(journal);
  }

  private static Map<String, Double> scored(String reports, boolean stopped, Double score)
      throws IOException {
    Journal journal = Logs.report(new Journal("loss", null), reports);
    assertThat(scoring(Scoring.Pick.MIN).conclude(journal, stopped, 0, true, score)).isNull();
    return marks(journal);
  }

  private static Map<String, Double> marks(Journal journal) throws IOException {
    return Logs.points(journal.log()).stream()
        .filter(point -> TrialMarks.isMark(point.name))
        .collect(Collectors.toMap(point -> point.name, Point::value));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          after the objective | loss=3 f1=1 loss=1 f1=2 loss=2 f1=3 | 2
          before the objective | f1=1 loss=3 f1=2 loss=1 f1=3 loss=2 | 2
          after a first value of the objective | loss@0=9 f1@1=1 loss@1=3 f1@2=2 loss@2=1 f1@3=3 loss@3=2 | 2
          long after | loss@1=3 loss@2=1 loss@3=2 f1@1=1 f1@2=2 f1@3=3 | 2
          steps that skip | loss@5=3 f1@5=1 loss@10=1 f1@10=2 loss@15=2 f1@15=3 | 2
          rarer than the objective | f1@2=1 loss@2=3 loss@3=1 f1@4=3 loss@4=2 | 1
          not yet reported | loss@1=1 loss@2=2 f1@2=3 |
          steps beside a counting objective | loss=3 loss=1 f1@2=2 loss=2 loss=2 f1@4=4 | 2
          counted beside steps that skip | loss@5=3 f1=1 loss@10=1 f1=2 loss@15=2 f1=3 | 2
          counted at a faster pace | f1=1 f1=2 loss=3 f1=3 f1=4 loss=1 f1=5 f1=6 loss=2 | 4
          counted at a slower pace | loss=3 loss=2 f1=1 loss=2 loss=1 f1=2 loss=2 loss=2 f1=3 | 2
          steps from 0 beside a count | loss=3 f1@0=1 loss=1 f1@1=2 loss=2 f1@2=3 | 2
          once, at the end | loss=3 loss=1 loss=2 loss=2 f1=7 | 7
          beside a returned score | f1@1=1 f1@2=2 loss=1 | 2
          in the second of three folds | loss@1=3 f1@1=1 loss@1=1 f1@1=2 loss@1=2 f1@1=3 | 2
          several times in the step | f1@1=1 f1@1=2 loss@1=1 f1@2=3 loss@2=2 | 2
          after a value that was not finite | loss=NaN f1=1 loss=1 f1=2 loss=2 f1=3 | 2
          """)
  void anotherMetricAtTheBestStep(String name, String reports, Double expected) throws IOException {
    assertThat(marks(reports, false).get(TrialMarks.atObjective("f1"))).isEqualTo(expected);
  }

  @Test
  void marksHaveTheStepsThatWereSaid() throws IOException {
    assertThat(marks("loss@5=2 loss@10=1 loss@15=NaN loss@20=NaN", true))
        .isEqualTo(
            Map.of(TrialMarks.STEP, 10.0, TrialMarks.DIVERGED, 15.0, TrialMarks.STOPPED, 20.0));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          MIN | logs=1 | "loss" was never reported. The nearest name that was reported is "logs"
          MIN | loss=NaN | was never finite
          LATEST | loss@2=1 f1@2=1 loss@4=NaN | from step 4 on
          MIN | loss=1 | "f1", which was never reported
          MIN | loss=2 f1=1 loss=1 f1=NaN | NaN or infinite at the step that counts
          """)
  void aTrialThatCannotBeJudgedIsToldWhy(Scoring.Pick pick, String reports, String reason)
      throws IOException {
    assertThat(
            scoring(pick, "loss", "f1")
                .conclude(Logs.report(new Journal("loss", null), reports), false, 0, false, null))
        .contains(reason);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a mean of folds | loss=1 f1=1 loss=5 f1=2 f1=9 loss=3 | 3 | 9
          a mean that a fold had too | loss@1=1 f1@1=1 loss@2=3 f1@2=2 loss@3=5 f1@3=3 f1=9 loss=3 | 3 | 9
          a mean of equal folds | loss=3 f1=1 loss=3 f1=2 f1=9 loss=3 | 3 | 9
          the best epoch | loss@1=3 f1@1=1 loss@2=1 f1@2=2 loss@3=2 f1@3=3 loss=1 | 1 | 2
          before a listener's last report | f1=1 loss=3 loss@2=1 | 3 | 1
          """)
  void aReturnedScoreStandsWithItsOtherMetrics(String name, String reports, double score, double f1)
      throws IOException {
    assertThat(scored(reports, false, score))
        .containsEntry(TrialMarks.SCORE, score)
        .containsEntry(TrialMarks.STAND_IN, score)
        .containsEntry(TrialMarks.atObjective("f1"), f1);
  }

  @Test
  void noFoldStandsInForAScoreThatIsNotFinite() throws IOException {
    Journal journal = Logs.report(new Journal("loss", null), "loss=1 loss=NaN");
    assertThat(scoring(Scoring.Pick.MIN).conclude(journal, false, 0, true, Double.NaN))
        .contains("returned NaN");
  }

  @Test
  void katibsGoalIsNotReachedByAStoppedTrialsFolds() throws IOException {
    assertThat(scored("loss=5 loss=1", true, null))
        .containsEntry(TrialMarks.SCORE, 1.0)
        .containsEntry(TrialMarks.STAND_IN, 1e38);
    assertThat(scored("loss=5 loss=1 loss=3", true, 3.0))
        .containsEntry(TrialMarks.STAND_IN, 3.0)
        .containsEntry(TrialMarks.STOPPED, 2.0);
    assertThat(marks("f1=1", true))
        .isEqualTo(
            Map.of(TrialMarks.STOPPED, 0.0, TrialMarks.STAND_IN, 1e38, TrialMarks.STEP, -1.0));
  }
}
