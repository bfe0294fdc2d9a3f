package io.katib4j.tune.internal.page;

import static io.katib4j.tune.internal.engine.Studies.done;
import static io.katib4j.tune.internal.engine.Studies.open;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.study;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.katib4j.ExperimentNotFoundException;
import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.analysis.Importance;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LiveReportTest {
  private static final Study STUDY = study("random random_state=1", range("a", 2, 20));

  @TempDir Path folder;
  private final FakeClock time = new FakeClock();
  private final Scripted run = new Scripted();
  private final List<TrialRecord> trials = new ArrayList<>();
  private final Multiset<String> reads = HashMultiset.create();
  private ExperimentState state = ExperimentState.RUNNING;
  private Duration readTime = Duration.ZERO;
  private Runnable onRead = () -> {};
  private Runnable onLook = () -> {};
  private Runnable follower = () -> {};
  private int steps = 3;
  private int ticksLeft;
  private boolean closed;
  private LiveFile file;
  private LiveReport report;

  @BeforeEach
  void prepare() throws IOException {
    file = LiveFile.checked(Files.createDirectory(folder.resolve("out")).resolve("r.html"));
    report = new LiveReport(run, file, task -> follower = task);
    trials.addAll(List.of(done(1, at(3), 0.5), done(2, at(4), Double.NaN), open(3, at(5))));
  }

  @Test
  void aQuietSearchHasAPulseAndNoNewPage() throws IOException {
    report.start();
    String page = page();
    String pulse = Files.readString(file.pulse());
    follow(5);

    assertThat(page()).isEqualTo(page);
    assertThat(Files.readString(file.pulse())).isNotEqualTo(pulse).contains(time.millis() + ";");
  }

  @Test
  void aRunningTrialsCurveGrowsAndFinishedTrialsAreReadOnce() throws IOException {
    report.start();
    assertThat(page()).containsPattern("<polyline[^>]*running").doesNotContain(" 7,");
    steps = 7;
    follow(1);

    assertThat(page()).contains(" 7,", "the log of 2");
    assertThat(List.of("points 1", "points 2", "log 2")).allMatch(each -> reads.count(each) == 1);
  }

  @Test
  void failuresDoNotCrowdOutARunningTrialsCurve() throws IOException {
    IntStream.rangeClosed(4, 400).forEach(n -> trials.add(done(n, at(6), Double.NaN)));
    report.start();

    assertThat(page()).containsPattern("<polyline[^>]*running");
  }

  @Test
  void aNewTrialLeavesTheChoiceOfCurvesAsItWas() {
    IntStream.rangeClosed(4, 400).forEach(n -> trials.add(done(n, at(6), n)));
    report.start();
    reads.clear();
    IntStream.rangeClosed(401, 403).forEach(n -> trials.add(done(n, at(6), n - 300.5)));
    follow(1);

    assertThat(reads).hasSizeLessThan(5);
  }

  @Test
  void aReadThatNeedsAPodIsNotMadeAtEachRefresh() {
    readTime = Duration.ofSeconds(4);
    report.start();
    follow(120);
    assertThat(reads.count("points 3")).isEqualTo(1);

    trials.set(2, trials.get(2).withMessage("Latest: loss=1."));
    follow(1);
    assertThat(reads.count("points 3")).isEqualTo(2);
  }

  @Test
  void manySlowReadsTakeTurns() {
    IntStream.rangeClosed(4, 12).forEach(n -> trials.add(open(n, at(n))));
    readTime = Duration.ofMillis(500);
    report.start();
    assertThat(reads.count("points 12")).isZero();
    follow(20);

    assertThat(reads.count("points 12")).isEqualTo(1);
  }

  @Test
  void aFailedReadIsShownAndTriedAgainLater() throws IOException {
    onRead = () -> refuse(new KatibException("No pod."));
    report.start();
    follow(20);
    assertThat(reads).hasSize(1);
    assertThat(page()).contains("No pod.");

    onRead = () -> {};
    follow(11);
    assertThat(page()).doesNotContain("No pod.").contains("<polyline");
  }

  @Test
  void aLargeSearchIsWrittenLessOften() {
    IntStream.rangeClosed(4, 2_000).forEach(n -> trials.add(done(n, at(6), Double.NaN)));
    report.start();
    onLook = () -> reads.add("look");
    follow(12);

    assertThat(reads.count("look")).isEqualTo(3);
  }

  @Test
  void theEndLeavesTheOrdinaryReportAloneAndAResumeGoesLiveAgain() throws IOException {
    report.start();
    trials.set(2, trials.get(2).interrupted());
    state = ExperimentState.INTERRUPTED;

    assertThat(follow(5)).isFalse();
    assertThat(page()).isEqualTo(HtmlReport.render(run.snapshot(), run)).doesNotContain("'self'");
    assertThat(file.page().getParent().toFile().list()).containsExactly("r.html");

    state = ExperimentState.RUNNING;
    report.restart();
    assertThat(page()).contains("id=\"pulse\"");
    assertThat(follow(1)).isTrue();
  }

  @Test
  void aClosedClientOrADeletedExperimentEndsItsThread() {
    report.start();
    closed = true;
    assertThat(follow(5)).isFalse();
    closed = false;
    onLook = () -> refuse(new ExperimentNotFoundException("Deleted."));
    assertThat(follow(5)).isFalse();
  }

  @Test
  void aReaderKeepsTheWholePageThatItOpened() throws IOException {
    report.start();
    String before = page();
    try (InputStream reader = Files.newInputStream(file.page())) {
      steps = 9;
      follow(1);
      assertThat(page()).isNotEqualTo(before);
      assertThat(new String(reader.readAllBytes(), UTF_8)).isEqualTo(before);
    }
  }

  @Test
  void aFailureToWriteIsSaidOnceAndHeals() throws IOException {
    report.start();
    Files.move(folder.resolve("out"), folder.resolve("away"));
    steps = 7;
    ByteArrayOutputStream said = new ByteArrayOutputStream();
    PrintStream err = System.err;
    System.setErr(new PrintStream(said, true, UTF_8));
    try {
      follow(5);
      report.settle();
    } finally {
      System.setErr(err);
    }
    assertThat(said.toString(UTF_8)).containsOnlyOnce("Cannot write the live report");

    Files.move(folder.resolve("away"), folder.resolve("out"));
    follow(1);
    assertThat(page()).contains(" 7,");
  }

  @Test
  void aPathThatCannotBeWrittenIsRefused() throws IOException {
    assertThatThrownBy(() -> LiveFile.checked(folder.resolve("none/r.html")))
        .hasMessageContainingAll("Cannot write", "NoSuchFile", "a folder that exists");
    Path taken = Files.createDirectory(folder.resolve("d.html"));
    assertThatThrownBy(() -> LiveFile.checked(taken)).hasMessageContaining("it is a folder");
    assertThatThrownBy(() -> LiveFile.checked(folder.resolve("search.yaml")))
        .hasMessageContaining("End its name with .html");
  }

  @Test
  void aFileIsRefusedToAnotherExperimentForAsLongAsItIsLive() throws IOException {
    report.start();
    Files.setLastModifiedTime(file.pulse(), FileTime.from(Instant.now().plusSeconds(600)));

    assertThat(file.freeFor(run.name())).isEqualTo(file);
    assertThatThrownBy(() -> file.freeFor("other")).hasMessageContaining("another experiment");
    Files.setLastModifiedTime(file.pulse(), FileTime.from(Instant.now().minusSeconds(4)));
    assertThat(file.freeFor("other")).isEqualTo(file);
  }

  @Test
  void anOlderModelIsNotAskedAboutANewBestTrial() {
    trials.clear();
    IntStream.rangeClosed(3, 20).forEach(a -> trials.add(done(a - 2, at(a), a)));
    Importance older = new Importance(STUDY, List.copyOf(trials));
    trials.add(done(19, at(2), 2));

    assertThat(
            new HtmlReport(run.snapshot(), older, true)
                .live(each -> Map.of(), each -> "", 1, "p", 18))
        .contains(
            "worked out when 18 had ended",
            "30 different points that ran to their end, and have 18")
        .doesNotContain("lower bound");
  }

  /** Runs the report's thread for so many seconds, and returns whether it would have gone on. */
  private boolean follow(int seconds) {
    ticksLeft = seconds;
    follower.run();
    return Thread.interrupted();
  }

  private String page() throws IOException {
    return Files.readString(file.page());
  }

  private static Map<String, String> at(int a) {
    return Map.of("a", Integer.toString(a));
  }

  private static void refuse(RuntimeException e) {
    throw e;
  }

  private final class Scripted implements Run, Clock {
    @Override
    public Snapshot snapshot() {
      onLook.run();
      return new Snapshot(STUDY, state, "", List.copyOf(trials));
    }

    @Override
    public Snapshot poll(Duration wait) {
      return snapshot();
    }

    @Override
    public Map<String, List<MetricPoint>> points(TrialRecord trial, String metric) {
      reads.add("points " + trial.number());
      onRead.run();
      time.advance(readTime);
      return Map.of(
          "loss",
          IntStream.rangeClosed(1, trial.state().isFinished() ? 3 : steps)
              .mapToObj(step -> new MetricPoint(Instant.EPOCH, 1.0 / step, step))
              .toList());
    }

    @Override
    public String log(TrialRecord trial, int rank) {
      reads.add("log " + trial.number());
      return "the log of " + trial.number();
    }

    @Override
    public boolean isClosed() {
      return closed;
    }

    @Override
    public Clock clock() {
      return this;
    }

    @Override
    public long millis() {
      return time.millis();
    }

    @Override
    public long nanos() {
      return time.nanos();
    }

    @Override
    public void sleep(Duration duration) throws InterruptedException {
      if (ticksLeft-- == 0) {
        throw new InterruptedException();
      }
      time.advance(duration);
    }

    @Override
    public String name() {
      return STUDY.name();
    }

    @Override
    public void setBudget(Function<Study, Budget> change) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void resume() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void stop() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void delete() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void followLog(TrialRecord trial, Consumer<String> lines) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Path output(TrialRecord trial) {
      throw new UnsupportedOperationException();
    }
  }
}
