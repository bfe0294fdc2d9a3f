package io.katib4j.internal.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.Trees;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JournalTest {
  @TempDir Path folder;

  @Test
  void aReportWithNoStepFollowsItsMetricsLast() throws IOException {
    Journal journal = Logs.report(new Journal("loss", null), "loss=1 f1=2 loss=3 loss@10=4 loss=5");

    assertThat(Logs.text(journal.log())).isEqualTo("loss@1=1 f1@1=2 loss@2=3 loss@10=4 loss@11=5");
    assertThat(
            Logs.points(journal.log()).stream()
                .filter(point -> point.name.equals("loss"))
                .map(point -> point.micros))
        .isSorted()
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          it goes on | false | loss@1=1 loss@2=1 | loss@3=2 | loss@1=1 loss@2=1 loss@3=2
          a step again | false | loss@1=1 loss@2=1 loss@3=1 | loss@2=2 | loss@1=1 loss@2=2
          a step between | false | loss@5=1 loss@10=1 | loss@7=2 | loss@5=1 loss@7=2
          later steps of others go too | false | loss@1=1 f1@1=1 loss@2=1 loss@3=1 f1@3=1 | loss@2=2 | loss@1=1 f1@1=1 loss@2=2
          another metric replaces only itself | false | size@0=1 loss@1=1 loss@2=1 | size@0=2 loss@3=2 | loss@1=1 loss@2=1 size@0=2 loss@3=2
          counted points go with their step | false | loss@1=1 n=1 loss@2=1 n=1 | loss@2=2 n=2 | loss@1=1 n@1=1 loss@2=2 n@2=2
          from the start again | false | n=1 loss@1=1 n=1 loss@2=1 | n=2 loss@1=2 | n@1=2 loss@1=2
          in the middle of a fold | true | loss@1=1 loss@2=1 loss@1=1 | loss@2=2 loss@1=2 | loss@1=1 loss@2=1 loss@1=1 loss@2=2 loss@1=2
          steps on another metric alone | false | f1@1=1 loss=1 | f1@1=2 loss=2 loss=3 | f1@1=2 loss@1=2 loss@2=3
          a score after steps that go on | false | f1@1=1 | f1@2=2 loss=2 | f1@1=1 f1@2=2 loss@1=2
          its own steps may repeat | false | loss@1=1 | loss@1=2 loss@2=2 loss@1=3 | loss@1=2 loss@2=2 loss@1=3
          no steps, after a checkpoint | true | loss=1 loss=1 | loss=2 | loss@1=1 loss@2=1 loss@3=2
          no steps, and no checkpoint | false | n=1 loss=1 loss=1 | n=2 loss=2 | n@1=2 loss@1=2
          a score after steps | false | f1@1=1 f1@2=1 | f1@3=2 loss=2 | f1@1=1 f1@2=1 f1@3=2 loss@1=2
          """)
  void aLaterAttempt(String name, boolean checkpoint, String earlier, String later, String expected)
      throws IOException {
    Path spool = folder.resolve("spool");
    Journal first = new Journal("loss", () -> spool);
    Logs.report(first, earlier).makeLasting();

    Journal second = new Journal("loss", () -> spool);
    second.inherit(Bytes.open(spool), Long.MAX_VALUE, point -> true);
    if (checkpoint) {
      second.goOn();
    }
    Logs.report(second, later).close();

    assertThat(Logs.text(Bytes.open(spool))).isEqualTo(expected);
    assertThat(Trees.list(folder)).containsExactly(spool);
  }

  @Test
  void aListenerCountsOnOnlyFromPointsThatStand() throws IOException {
    Journal second = new Journal("loss", null);
    second.inherit(
        Logs.report(new Journal("loss", null), "loss@1=1 loss@2=1").log(),
        Long.MAX_VALUE,
        point -> true);

    assertThat(Logs.report(second, "size@0=2").lastStep("loss")).isZero();
    second.goOn();
    assertThat(second.lastStep("loss")).isEqualTo(2);
  }

  @Test
  void aLongLogLeavesTheHeapAndIsReplacedWhole() throws IOException {
    Path spool = folder.resolve("spool");
    Journal first = new Journal("loss", () -> spool);
    for (int step = 1; step <= 300_000; step++) {
      first.add("loss", step, step, Points.LONG, 1);
    }
    first.write();

    Journal second = new Journal("loss", () -> spool);
    second.inherit(Bytes.open(spool), Long.MAX_VALUE, point -> true);
    Logs.report(second, "loss@250000=2").close();

    List<Point> points = Logs.points(Bytes.open(spool));
    assertThat(points.stream().mapToLong(point -> point.step).toArray())
        .isEqualTo(LongStream.rangeClosed(1, 250_000).toArray());
    assertThat(points.get(249_999).value()).isEqualTo(2);
  }
}
