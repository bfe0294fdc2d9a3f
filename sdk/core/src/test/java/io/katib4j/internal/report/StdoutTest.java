package io.katib4j.internal.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.KatibException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated
@Timeout(value = 20, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StdoutTest {
  private final Printed printed = new Printed();
  private final CompletableFuture<Boolean> read = new CompletableFuture<>();
  private final PrintStream blocked =
      new PrintStream(
          new OutputStream() {
            @Override
            public void write(int b) {
              read.join();
            }
          });

  @AfterEach
  void restore() {
    read.complete(true);
    printed.close();
  }

  @Test
  void aBlockedStreamEndsCloseWithTheCause() {
    System.setOut(blocked);
    AsyncReporter reporter = withAPoint(new StdoutSink(), 100);
    assertThatThrownBy(reporter::close)
        .hasMessageContainingAll("1 point", "it is blocked")
        .hasMessageNotContaining("are printed");
    assertThat(reporter.counters()).hasToString("sent=0 pending=0 thinned=0 rejected=1");
  }

  @Test
  void exitEndsWhenTheServerIsDownAndBothStreamsAreBlocked() {
    System.setOut(blocked);
    System.setErr(blocked);
    AsyncReporter reporter =
        withAPoint(
            new Sink() {
              @Override
              public String destination() {
                return "nowhere";
              }

              @Override
              public void send(Batch batch) throws Failure {
                throw new Failure("down", false);
              }
            },
            100);
    reporter.finishAtExit();
    assertThat(reporter.counters().rejected()).isEqualTo(1);
    reporter.close();
  }

  @Test
  void aClosedStreamIsToldAtOnceAndNotCountedAsSent() {
    System.out.close();
    AsyncReporter reporter = withAPoint(new StdoutSink(), 60_000);
    assertThatThrownBy(reporter::close)
        .isInstanceOf(KatibException.class)
        .hasMessageContainingAll("1 point", "it is closed")
        .hasMessageNotContaining("are printed");
    assertThat(reporter.counters()).hasToString("sent=0 pending=0 thinned=0 rejected=1");
  }

  private static AsyncReporter withAPoint(Sink sink, long timeoutMillis) {
    AsyncReporter reporter = AsyncReporter.start(sink, true, Duration.ofMillis(timeoutMillis));
    reporter.reportMetric("loss", 1);
    return reporter;
  }
}
