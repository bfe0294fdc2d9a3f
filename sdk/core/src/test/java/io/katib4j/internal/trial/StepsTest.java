package io.katib4j.internal.trial;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.function.DoubleConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StepsTest {
  /** A word is a report: of the objective if it starts with o, and else of the other metric. */
  @ParameterizedTest
  @CsvSource({
    "after each step, MAX, o1 m10 o3 m30 o2 m20, 30",
    "before each step, MAX, m10 o1 m30 o3 m20 o2, 30",
    "before each step and once more at the end, MAX, m10 o1 m30 o3 m20 o2 m99, 30",
    "for each batch, MAX, m1 m2 o1 m3 m4 o3 m5 m6 o2, 4",
    "after each step but the last, MAX, o1 m10 o3 m30 o2, 30",
    "after some steps but not the last, MAX, o1 o2 m20 o3 o5 m40 o4, 40",
    "once at the end, MAX, o1 o3 o2 m7, 7",
    "after every other step, MAX, o1 o2 m20 o5 o3 m40, 20",
    "after a first evaluation that lacks it, MAX, o0 o3 m30 o2 m20, 30",
    "the first of equals, MIN, o1 m10 o1 m20, 10",
    "at the last step, LATEST, o3 m30 o1 m10, 10",
    "beside steps that are not finite, MIN, o2 m20 oNaN m99, 20",
    "not yet, MAX, o9 o1 m1 o2 m2,",
    "not finite then, MAX, o1 m1 o9 mNaN o2 m2, NaN"
  })
  void anotherMetricIsTakenFromTheObjectivesStep(
      String when, Steps.Pick pick, String reports, Double expected) {
    Steps steps = new Steps(pick);
    DoubleConsumer other = steps.follow("m");
    DoubleConsumer objective = steps::objective;
    Arrays.stream(reports.split(" "))
        .forEach(
            word ->
                (word.startsWith("o") ? objective : other)
                    .accept(Double.parseDouble(word.substring(1))));
    assertThat(steps.atObjective().get("m")).as(when).isEqualTo(expected);
  }
}
