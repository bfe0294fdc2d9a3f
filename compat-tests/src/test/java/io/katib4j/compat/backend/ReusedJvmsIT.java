package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Katib;
import io.katib4j.MetricsReporter;
import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** JVMs that are reused, and what must not pass from one trial to the next. */
@Tag("full")
class ReusedJvmsIT {
  private static final List<byte[]> LEAKED = new ArrayList<>();
  private static final Semaphore DEVICE = new Semaphore(0);
  private static int ran;
  private static MetricsReporter kept;
  private static CompletableFuture<Void> late;

  @TempDir Path home;

  @Test
  void trialsShareAJvmAndNothingOfTheirOwn(@TempDir Path data) throws IOException {
    Files.writeString(data.resolve("a"), "shipped");
    List<String> captured = new ArrayList<>();
    List<TrialResult> trials =
        run(
            Rig.spec("shared", 4).file("data", data),
            trial -> {
              captured.add(trial.name());
              System.out.print(trial.name() + "\0 größe");
              Files.createFile(trial.file("data").resolve("scratch"));
              Files.createFile(trial.outputDirectory().resolve(trial.name()));
              Katib.reportMetric("loss", 10L * ++ran + captured.size() + System.in.read());
              System.setOut(new PrintStream(OutputStream.nullOutputStream()));
              Thread.currentThread().interrupt();
            });

    assertThat(trials)
        .allSatisfy(
            trial -> {
              assertThat(trial.history("loss"))
                  .as(trial.message())
                  .map(MetricPoint::value)
                  .containsExactly(10.0 * trial.number());
              assertThat(trial.log()).isEqualTo(trial.name() + "\0 größe");
              assertThat(trial.outputDirectory().toFile().list()).containsExactly(trial.name());
            });
    assertThat(ProcessHandle.current().children())
        .noneMatch(child -> child.info().commandLine().orElse("").contains(home.toString()));
  }

  @Test
  void eachFaultCostsItsOwnTrialAndTheJvm() {
    List<String> faults = List.of("none", "halt", "thread", "hang", "process", "throw", "last");
    TuneSpec.Builder spec =
        TuneSpec.builder("faults")
            .parameter("fault", Search.choice(faults))
            .minimize("loss")
            .maxTrials(faults.size())
            .trialTimeout(Duration.ofSeconds(8));
    faults.forEach(fault -> spec.tryFirst(Map.of("fault", fault)));

    List<TrialResult> trials = run(spec, ReusedJvmsIT::misbehave);

    assertThat(trials)
        .filteredOn(trial -> trial.state() == TrialState.FAILED)
        .map(TrialResult::message)
        .satisfiesExactly(
            message -> assertThat(message).contains("exit code 7"),
            message -> assertThat(message).contains("timed out"),
            message -> assertThat(message).contains("no luck"));
    assertThat(trials)
        .map(trial -> trial.log().lines().findFirst().orElseThrow())
        .containsExactly("1", "2", "1", "1", "1", "1", "1");
    assertThat(trials.get(2).log()).contains("left the thread \"chatter\"");
    assertThat(trials.get(4).log()).contains("left a process");
    assertThat(trials).filteredOn(trial -> trial.log().contains("chat")).hasSize(1);
  }

  @Test
  void whatEarlierTrialsLeakedFailsNoOther() {
    List<TrialResult> trials =
        run(
            Rig.spec("leaky", 3).memory("256Mi").maxFailedTrials(1),
            trial -> {
              IntStream.range(0, 600).forEach(i -> LEAKED.add(new byte[60_000]));
              trial.reportMetric("loss", trial.attempt());
            });

    assertThat(trials).map(TrialResult::objective).containsExactly(1.0, 1.0, 2.0);
  }

  @Test
  void aTaskThatOutlivesItsTrialIsRefusedAndAKeptReporterServesEach() {
    List<TrialResult> trials =
        run(
            Rig.spec("late", 2),
            trial -> {
              if (++ran == 1) {
                kept = MetricsReporter.builder().build();
                late =
                    CompletableFuture.runAsync(
                        () -> {
                          DEVICE.acquireUninterruptibly();
                          Katib.reportMetric("loss", -1);
                        },
                        ForkJoinPool.commonPool());
              } else {
                DEVICE.release();
                System.out.println(late.handle((none, refusal) -> refusal).join());
              }
              kept.reportMetric("gpu", ran);
              trial.reportMetric("loss", ran);
            });

    assertThat(trials)
        .allSatisfy(
            trial ->
                assertThat(List.of(trial.history("loss"), trial.history("gpu")))
                    .allSatisfy(
                        points ->
                            assertThat(points)
                                .map(MetricPoint::value)
                                .containsExactly((double) trial.number())));
    assertThat(trials.get(1).log()).contains("trial.wrap", "trial.reportMetric");
  }

  @Test
  void aTrialThatClosesItsStreamsCostsNoResultAndNoLog() {
    List<TrialResult> trials =
        run(
            Rig.spec("closing", 4),
            trial -> {
              System.out.print("out ");
              System.err.print("err " + ++ran);
              trial.reportMetric("loss", 1);
              System.out.close();
              System.err.close();
              if (ran == 2) {
                new FileOutputStream(FileDescriptor.out).close();
              }
            });

    assertThat(trials).map(TrialResult::state).containsOnly(TrialState.SUCCEEDED);
    assertThat(trials)
        .map(TrialResult::log)
        .containsExactly("out err 1", "out err 2", "out err 1", "out err 2");
  }

  @Test
  void workersAreReusedToo() {
    List<TrialResult> trials =
        run(
            Rig.spec("crews", 2).workers(2),
            trial -> {
              System.out.print(trial.rank() + " " + ++ran);
              trial.reportMetric("loss", 1);
            });

    assertThat(List.of(trials.get(1).log(), trials.get(1).log(1))).containsExactly("0 2", "1 2");
  }

  @Test
  void whereStartingIsMostOfTheTimeTheOptionIsNamed() {
    Set<String> notes = new HashSet<>();
    try (KatibClient katib = KatibClient.local(home)) {
      katib
          .tune(Rig.spec("brief", 6).build(), trial -> trial.reportMetric("loss", 1))
          .onProgress(progress -> notes.addAll(progress.notes()))
          .await();
    }

    assertThat(notes).singleElement().asString().contains("reuseJvms(true)");
  }

  private static void misbehave(Trial trial) throws Exception {
    System.out.println(++ran);
    trial.reportMetric("loss", 1);
    switch (trial.getString("fault")) {
      case "halt" -> Runtime.getRuntime().halt(7);
      case "hang" -> Thread.sleep(600_000);
      case "throw" -> throw new IOException("no luck");
      case "process" -> new ProcessBuilder("sh", "-c", "sleep 60 &").start().waitFor();
      case "thread" -> {
        var unused =
            Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "chatter"))
                .scheduleAtFixedRate(
                    () -> System.out.println("chat"), 0, 50, TimeUnit.MILLISECONDS);
      }
      default -> Executors.newCachedThreadPool().submit(() -> {}).get();
    }
  }

  private List<TrialResult> run(TuneSpec.Builder spec, Objective objective) {
    try (KatibClient katib = KatibClient.local(home)) {
      return katib.tune(spec.reuseJvms(true).build(), objective).await().trials();
    }
  }
}
