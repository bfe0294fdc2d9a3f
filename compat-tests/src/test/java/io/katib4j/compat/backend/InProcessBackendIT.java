package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Katib;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InProcessBackendIT extends BackendContract {
  @Override
  protected KatibClient connect() {
    return KatibClient.inProcess();
  }

  @Override
  protected boolean startsJvms() {
    return false;
  }

  @Override
  protected void assertNothingRuns(Experiment experiment) {
    Waits.until(
        () ->
            assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("katib4j-" + experiment.name())));
  }

  @Test
  void aSharedThreadIsRefusedWhereItsTrialIsAmbiguous() throws Exception {
    ExecutorService shared = Executors.newSingleThreadExecutor();
    shared.submit(() -> {}).get();
    CyclicBarrier together = new CyclicBarrier(2);
    ExperimentResult result =
        katib
            .tune(
                spec("ambiguous", 2).parallelTrials(2).build(),
                trial -> {
                  together.await();
                  try {
                    shared.submit(() -> Katib.reportMetric("loss", 1)).get();
                  } finally {
                    together.await();
                  }
                })
            .await();
    shared.shutdown();
    assertThat(result.trials())
        .hasSize(2)
        .allMatch(trial -> trial.message().contains("Cannot tell which trial"));
  }

  @Test
  void aParallelStreamReachesItsTrialThroughWrap() {
    ExperimentResult result =
        katib
            .tune(
                spec("streams", 3).parallelTrials(2).build(),
                trial ->
                    IntStream.range(0, 100)
                        .parallel()
                        .forEach(
                            i ->
                                trial
                                    .wrap(() -> Katib.reportMetric("loss", trial.getDouble("x")))
                                    .run()))
            .await();

    assertThat(result.trials())
        .hasSize(3)
        .allSatisfy(
            trial ->
                assertThat(trial.history("loss"))
                    .hasSize(100)
                    .allMatch(point -> point.value() == trial.getDouble("x")));
  }
}
