package io.katib4j.tune.internal.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.engine.MetricSummary;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpoolTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(ints = {1, 70, 100_000})
  void rowsComeBackOnceAndInTimeOrderAndSumUpAsAWhole(int heapRows) throws IOException {
    Random random = new Random(heapRows);
    Path shown = folder.resolve("shown");
    Spool spool = new Spool(folder.resolve("s"), heapRows, new LivePoints(shown));
    List<Observation> sent = new ArrayList<>();
    for (int i = 0; i < 150; i++) {
      List<Observation> batch = new ArrayList<>();
      for (int j = 0; j < 5; j++) {
        String value =
            random.nextInt(3) == 0
                ? List.of("NaN", "Infinity", "größe").get(random.nextInt(3))
                : "" + random.nextInt(999);
        batch.add(
            new Observation(
                FakeClock.START.plusMillis(random.nextInt(300) * 100L).toString(),
                "m" + random.nextInt(20),
                value));
      }
      sent.addAll(batch);
      spool.add(batch);
      if (i % 7 == 0) {
        spool.add(batch);
      }
    }
    List<Observation> expected =
        sent.stream()
            .distinct()
            .sorted(Comparator.comparing(row -> Instant.parse(row.time())))
            .toList();
    assertThat(spool.select(row -> true)).isEqualTo(expected);
    assertThat(LivePoints.read(shown, row -> true)).isEqualTo(expected);
    assertThat(spool.summaries()).hasSize(20).isEqualTo(MetricSummary.of(expected));
    assertThat(Disk.list(folder.resolve("s")).size()).isBetween(heapRows < 750 ? 1 : 0, 64);
    spool.discard();
    assertThat(LivePoints.read(shown, row -> true)).isNull();
    assertThat(spool.live(row -> true)).isNull();
    assertThat(folder).isEmptyDirectory();
  }
}
