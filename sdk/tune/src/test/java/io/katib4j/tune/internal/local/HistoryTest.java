package io.katib4j.tune.internal.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.log.Point;
import io.katib4j.proto.Observation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HistoryTest {
  @Test
  void rowsThatKatibCouldNotDateAreRead() throws IOException {
    List<Point> points = new ArrayList<>();

    History.ofRows(
            List.of(
                new Observation("1970-01-01T00:00:01.000002Z", "loss", "1"),
                new Observation("0001-01-01T00:00:00Z", "loss", "2"),
                new Observation("0001-01-01T00:00:00Z", "accuracy", "unavailable")))
        .each(points::add);

    assertThat(points).extracting(Point::value).containsExactly(2.0, 1.0);
    assertThat(points)
        .extracting(point -> point.micros)
        .containsExactly(-62_135_596_800_000_000L, 1_000_002L);
  }
}
