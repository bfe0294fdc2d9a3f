package io.katib4j.internal.program;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class StreamsTest {
  private static final String BAR = "\r 50%|██▌  | 1/2 [00:01<00:01, 1.00it/s, größe=0.001]";
  private static final List<String> NOISE =
      List.of(
          BAR,
          "\n",
          "\r",
          "\r\n",
          "größe=",
          "größe=-7\n",
          "step=0.5 größe=1,5\n",
          "7",
          "\u001b[A",
          "{\"größe\": 0}\n",
          "\u001ekatib4j 1 -9 größe\n",
          "\u001ekatib4j \n",
          "\b");

  private final List<String> points = new ArrayList<>();

  private Reports reports() {
    points.clear();
    List<String> names = List.of("größe");
    return new Reports(
        names, names, Dialect.PLAIN, (values, step) -> points.add(step + " " + values));
  }

  /** Feeds both streams in pieces of any size and order, which also split characters. */
  private List<String> read(String output, String errors, Random random) {
    Reports reports = reports();
    PrintStream log = new PrintStream(OutputStream.nullOutputStream(), false, UTF_8);
    List<Listener> listeners =
        List.of(new Listener(reports, false, log), new Listener(reports, true, log));
    List<ByteArrayInputStream> streams =
        List.of(
            new ByteArrayInputStream(output.getBytes(UTF_8)),
            new ByteArrayInputStream(errors.getBytes(UTF_8)));
    byte[] piece = new byte[40];
    while (streams.stream().anyMatch(each -> each.available() > 0)) {
      int side = random.nextInt(2);
      listeners.get(side).accept(piece, streams.get(side).read(piece, 0, 1 + random.nextInt(40)));
    }
    listeners.forEach(Listener::end);
    reports.release();
    return points;
  }

  /** Prints a curve among redraws, and adds its points to a list. */
  private static String curve(Random random, List<String> expected) {
    StringBuilder text = new StringBuilder();
    for (int step = 1, last = 1 + random.nextInt(8); step <= last; step++) {
      double value = random.nextGaussian() * Math.pow(10, random.nextInt(20) - 10);
      expected.add(step + " " + Map.of("größe", value));
      List<String> before =
          List.of("", BAR, BAR + BAR + "\n", BAR + "\r   \r", "größe=8\rgröße=9\n");
      text.append(before.get(random.nextInt(before.size())))
          .append(
              random.nextBoolean()
                  ? "step=" + step + " größe=" + value
                  : "{\"step\": " + step + ", \"größe\": " + value + "}")
          .append(step == last && random.nextBoolean() ? "" : random.nextBoolean() ? "\n" : "\r\n");
    }
    return text.toString();
  }

  @Property(seed = "1", tries = 500)
  void nothingOnStandardErrorChangesThePointsOfStandardOutput(@ForAll long seed) {
    Random random = new Random(seed);
    List<String> expected = new ArrayList<>();
    String output = curve(random, expected);
    StringBuilder errors = new StringBuilder();
    random.ints(random.nextInt(40), 0, NOISE.size()).forEach(i -> errors.append(NOISE.get(i)));

    assertThat(read(output, errors.toString(), random)).isEqualTo(expected);
  }

  @Property(seed = "2", tries = 200)
  void standardErrorCountsWhereStandardOutputHasNoReport(@ForAll long seed) {
    Random random = new Random(seed);
    List<String> expected = new ArrayList<>();
    String errors = curve(random, expected);

    assertThat(read("loading\n" + BAR + "\n", errors, random)).isEqualTo(expected);
  }

  @Example
  void oneNameIsNeverMixedFromTwoKindsOfData() {
    Reports reports = reports();
    reports.line("[train] step=1 größe=0.1", "", false);

    assertThatThrownBy(() -> reports.line("[val] step=1 größe=6", "", false))
        .hasMessageContaining("val.*(größe)=(\\S+)");
  }

  @Example
  void printedSettingsAreNoReport() {
    assertThat(read("Namespace(lr=0.1, größe=0)\nepoch 2 done größe=4\n", "", new Random(1)))
        .containsExactly("-1 {größe=4.0}");
  }

  @Example
  void oneMetricIsNeverMixedFromBothStreams() {
    Reports reports = reports();
    reports.line("größe=1", "", true);
    reports.release();

    assertThatThrownBy(() -> reports.line("größe=2", "", false))
        .hasMessageContaining("different names");
    assertThat(points).containsExactly("-1 {größe=1.0}");
  }
}
