package io.katib4j.internal.trainer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.proto.Observation;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UpdatesTest {
  private final List<String> sent = new ArrayList<>();
  private final List<Long> sentAt = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private long millis;
  private Endpoint.Failure failure;
  private final Updates updates =
      new Updates(this::post, () -> MILLISECONDS.toNanos(millis), warnings::add);

  private void post(String json) throws Endpoint.Failure {
    sent.add(json);
    sentAt.add(millis);
    if (failure != null) {
      throw failure;
    }
  }

  private void report(String name, Object value) {
    updates.take(List.of(new Observation("t", name, value.toString())), null);
  }

  private void run(long until, boolean awaited) {
    for (; millis < until; millis += 250) {
      updates.send(awaited);
    }
  }

  private String last() {
    return sent.get(sent.size() - 1);
  }

  @Test
  void trainingSendsOnceInFiveSecondsAndAFlushAtOnce() {
    report("once", 7);
    for (; millis <= 11_000; millis += 250) {
      report("loss", millis);
      updates.send(false);
    }
    assertThat(updates.send(true)).isTrue();

    assertThat(sentAt).containsExactly(0L, 5_000L, 10_000L, 11_250L);
    assertThat(last())
        .endsWith(
            "[{\"name\":\"once\",\"value\":\"7\"},{\"name\":\"loss\",\"value\":\"11000\"}]}}");
  }

  @Test
  void onlyTheLastUpdateOfAResultHasNumbers() {
    updates.setProvisional(true);
    updates.send(true);
    report("loss", 0.5);
    updates.send(true);
    assertThat(sent).singleElement().asString().contains("\"value\":\"0.5 so far\"");

    updates.setProvisional(false);
    updates.send(true);
    assertThat(last()).contains("\"value\":\"0.5\"");
  }

  @Test
  void aValueInsideTheIntervalGoesAtItsEndAndThenNothing() {
    report("loss", 1);
    run(1_000, false);
    report("loss", 2);
    run(60_000, false);
    updates.send(true);

    assertThat(sentAt).containsExactly(0L, 5_000L);
    assertThat(last()).contains("\"value\":\"2\"");
  }

  @Test
  void aFlushWithNothingNewDoesNotShortenTheInterval() {
    report("loss", 1);
    run(1_000, true);
    report("loss", 2);
    run(6_000, false);

    assertThat(sentAt).containsExactly(0L, 5_000L);
  }

  @Test
  void anOutageIsRetriedSlowlyAndFasterForAFlush() {
    failure = new Endpoint.Failure("down", true);
    report("loss", 1);
    run(1_000, false);
    assertThat(updates.isFailing()).isFalse();
    run(6_000, false);
    assertThat(updates.isFailing()).isTrue();
    run(8_500, true);
    failure = null;
    run(20_000, true);

    assertThat(sentAt).containsExactly(0L, 5_000L, 6_000L, 7_000L, 8_000L, 9_000L);
    assertThat(updates.failure()).isNull();
  }

  @Test
  void aRefusedUpdateIsNotSentAgainButTheNextOneIs() {
    failure = new Endpoint.Failure("gone", false);
    report("loss", 1);
    assertThat(updates.send(true)).isTrue();
    assertThat(updates.isFailing()).isTrue();
    run(20_000, false);
    report("loss", 2);
    run(30_000, false);

    assertThat(sentAt).containsExactly(0L, 20_000L);
  }

  @Test
  void theEndGivesARefusedUpdateOneMoreTry() {
    failure = new Endpoint.Failure("gone", false);
    report("loss", 1);
    run(6_000, false);
    updates.repeatRefused();
    run(9_000, true);

    assertThat(sentAt).containsExactly(0L, 6_000L);
  }

  @Test
  void anUncheckedFaultIsRetriedToo() {
    Updates faulty =
        new Updates(
            json -> {
              throw new IllegalStateException("no descriptor");
            },
            () -> 0,
            warnings::add);
    faulty.take(List.of(), new Progress(0, 1, 0));

    assertThat(faulty.send(false)).isFalse();
    assertThat(faulty.failure()).contains("no descriptor");
  }

  @Test
  void ofTwoReportersTheLaterValueCounts() {
    updates.take(
        List.of(new Observation("2", "loss", "0.2"), new Observation("1", "loss", "0.1")), null);
    updates.send(true);

    assertThat(last()).contains("0.2").doesNotContain("0.1");
  }

  @Test
  void theLimitsCostNoOtherMetricAndDrawOneWarning() {
    report("x".repeat(65), 1);
    report("😀".repeat(64), 1);
    IntStream.range(0, 300).forEach(i -> report("m" + i, i));
    report("m0", 0.5);
    updates.send(true);

    assertThat(last())
        .contains("😀".repeat(64), "\"m254\"", "\"m0\",\"value\":\"0.5\"")
        .doesNotContain("xxx", "\"m255\"");
    assertThat(warnings).singleElement().asString().contains("xxx", "64 characters", "256 metrics");
  }

  @Test
  void wideNamesStayWithinTheSizeOfAnUpdate() {
    updates.setProvisional(true);
    IntStream.range(0, 256).forEach(i -> report("😀".repeat(60) + "\"" + i, -Double.MIN_NORMAL));
    updates.take(List.of(), new Progress(0, 9, 0).next(1, 9, Long.MAX_VALUE / 2));
    updates.send(true);

    assertThat(last().getBytes(UTF_8).length).isBetween(64_000, 65_536);
    assertThat(warnings).hasSize(1);
  }

  @Test
  void progressAloneIsAnUpdate() {
    Progress progress = new Progress(0, 4, 0);
    updates.take(List.of(), progress);
    run(6_000, false);
    updates.take(List.of(), progress.next(1, 4, MILLISECONDS.toNanos(millis)));
    updates.send(false);

    assertThat(sent.get(0)).contains("\"progressPercentage\":0").doesNotContain("Remaining");
    assertThat(last()).contains("\"progressPercentage\":25,\"estimatedRemainingSeconds\":18");
  }
}
