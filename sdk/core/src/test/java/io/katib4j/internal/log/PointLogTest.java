package io.katib4j.internal.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PointLogTest {
  @Property(tries = 100, seed = "1")
  void aLogThatArrivesInAnyPiecesReadsAsItWasWritten(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 40) int piece) throws IOException {
    Random random = new Random(seed);
    Bytes whole = new Bytes();
    PointLog.Writer writer = new PointLog.Writer(whole);
    List<Point> written = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      written.add(
          new Point(
              "größe" + random.nextInt(20),
              random.nextLong() >>> (1 + random.nextInt(63)),
              random.nextBoolean(),
              random.nextLong(),
              random.nextInt(3),
              random.nextLong()));
      writer.add(written.get(i));
    }

    Bytes growing = new Bytes();
    PointLog.Reader reader = new PointLog.Reader(growing);
    List<Point> read = new ArrayList<>();
    while (growing.size() < whole.size()) {
      byte[] next = whole.read(growing.size(), piece);
      growing.append(next, 0, next.length);
      reader.advance(Long.MAX_VALUE, read::add);
    }

    assertThat(read).usingRecursiveFieldByFieldElementComparator().isEqualTo(written);
  }

  @Test
  void zerosEndALogAndAnotherFileIsRefused(@TempDir Path folder) throws IOException {
    Bytes log = Logs.report(new Journal("loss", null), "loss=1").log();
    log.append(new byte[100], 0, 100);

    assertThat(Logs.text(log)).isEqualTo("loss@1=1");
    assertThatThrownBy(
            () -> Logs.points(Bytes.open(Files.writeString(folder.resolve("other"), "[1, 2]"))))
        .hasMessageContaining("not a point log");
  }

  @Test
  void whatTheDiskRefusesStaysReadableAndIsStoredLater(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("missing/log");
    Bytes log = Bytes.open(file);
    new PointLog.Writer(log).add(Point.of("loss", 4, 1, 2));

    assertThatThrownBy(log::store).isInstanceOf(IOException.class);
    assertThat(Logs.text(log)).isEqualTo("loss@4=2");
    Files.createDirectory(file.getParent());
    log.store();
    assertThat(Logs.text(Bytes.open(file))).isEqualTo("loss@4=2");
  }
}
