package io.katib4j.internal.workers;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.Address;
import io.katib4j.internal.TestClock;
import io.katib4j.internal.Threads;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.trial.ExitCodes;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WorkerGroupTest implements Host {
  private final TestClock clock = new TestClock("");
  private final List<CompletableFuture<String>> endings =
      List.of(new CompletableFuture<>(), new CompletableFuture<>(), new CompletableFuture<>());
  private final Leader leader = new Leader(rendezvous(), ending(0));
  private final Follower one = new Follower(rendezvous(), 1, ending(1));
  private final Follower two = new Follower(rendezvous(), 2, ending(2));
  private volatile String notice = "";

  @Override
  public String meet(String rendezvous, String text) {
    if (!text.isEmpty()) {
      notice = text;
    }
    return notice;
  }

  @Override
  public Welcome begin(String trial, String id, int failures) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Receipt send(Parcel parcel) {
    throw new UnsupportedOperationException();
  }

  @AfterEach
  void leave() {
    List.of(leader, one, two).forEach(WorkerGroup::close);
  }

  @Test
  void allKnowTheSamePeersGetTheSameAnswersAndEndWell() throws Exception {
    meet();
    assertThat(leader.peers())
        .hasSize(3)
        .doesNotHaveDuplicates()
        .isEqualTo(one.peers())
        .isEqualTo(two.peers());

    Future<List<Boolean>> early =
        async(() -> List.of(one.agree(() -> true), one.agree(() -> true), one.agree(() -> false)));
    List<Boolean> answers =
        List.of(leader.agree(() -> false), leader.agree(() -> false), leader.agree(() -> true));

    assertThat(early.get()).isEqualTo(answers);
    assertThat(List.of(two.agree(() -> true), two.agree(() -> true), two.agree(() -> false)))
        .isEqualTo(answers);
    Future<String> first = async(() -> one.finish(null));
    Future<String> second = async(() -> two.finish(null));
    assertThat(Arrays.asList(leader.finish(null), first.get(), second.get())).containsOnlyNulls();
    assertThat(endings).noneMatch(Future::isDone);
    assertThat(new Follower(rendezvous(), 1, ending(1)).join(0))
        .as("a pod that comes too late")
        .isZero();
  }

  @Test
  void aRankThatAsksMoreOftenThanRankZeroIsNotLeftWaiting() throws Exception {
    meet();
    Future<String> verdict = async(() -> leader.finish(null));

    assertThat(one.agree(() -> true)).isFalse();
    assertThat(verdict).isNotDone();
  }

  @Test
  void exceptionsAreOneFailureWhichIsRankZeros() throws Exception {
    meet();
    Future<String> echo = async(() -> two.finish("Connection reset"));

    Future<String> first = async(() -> one.finish("no luck"));
    clock.passUntil(Duration.ZERO, () -> !leader.describeUnfinished().contains(","));
    clock.passUntil(Duration.ofSeconds(1), first::isDone);

    assertThat(first.get())
        .contains("Rank 1: no luck", "Rank 2: Connection reset")
        .isEqualTo(echo.get());
    assertThat(endings.get(0).get()).startsWith(ExitCodes.FAILED + " ");
    assertThat(endings.get(2).get()).startsWith(ExitCodes.FOLLOWED + " ");
  }

  @Test
  void aDeathIsNoFailureOfThoseWhoseCollectivesThrow() throws Exception {
    meet();
    Future<String> echo = async(() -> leader.finish("Connection reset"));
    two.close();

    assertThat(echo.get()).contains("Rank 2 ended");
    assertThat(List.of(endings.get(0).get(), endings.get(1).get()))
        .allMatch(text -> text.startsWith(ExitCodes.FOLLOWED + " "));
  }

  @Test
  void everyWorkerKnowsWhoHasNotReturned() throws Exception {
    meet();
    assertThat(two.describeUnfinished()).isEqualTo(" Ranks 0, 1, 2 had not returned.");
    List<Future<String>> waiting =
        List.of(async(() -> leader.finish(null)), async(() -> two.finish(null)));

    for (WorkerGroup each : List.of(leader, one, two)) {
      clock.passUntil(Duration.ZERO, () -> !each.describeUnfinished().contains(","));
      assertThat(UnfinishedWorkers.findIn("It was told to stop." + each.describeUnfinished()))
          .isEqualTo(" Rank 1 had not returned.");
    }
    assertThat(waiting).noneMatch(Future::isDone);
  }

  @Test
  void theOthersFollowRankZero() throws Exception {
    meet();
    leader.close();

    assertThat(endings.get(1).get()).startsWith(ExitCodes.FOLLOWED + " Rank 0 ended");
    assertThat(two.agree(() -> false)).isTrue();
  }

  @Test
  void theWaitForOthersEnds() {
    clock.pass(Duration.ofMinutes(31));

    assertThatThrownBy(leader::gather)
        .hasMessageContainingAll("30 minutes for the ranks [1, 2]", "room");
    assertThatThrownBy(() -> one.join(0))
        .hasMessageContaining("30 minutes for rank 0 at 127.0.0.1");
  }

  @Test
  void aWorkerThatHasASeatHearsThatRankZeroGaveUp() {
    Future<Integer> seated = async(() -> one.join(0));
    Future<Integer> gathering = async(leader::gather);
    clock.passUntil(Duration.ZERO, () -> leader.absent().equals(List.of(2)));
    clock.pass(Duration.ofMinutes(31));

    assertThatThrownBy(gathering::get).hasMessageContaining("the ranks [2]");
    assertThatThrownBy(() -> seated.get(1, MINUTES)).hasMessageContaining("did not meet");
  }

  private void meet() throws Exception {
    Future<Integer> first = async(() -> one.join(1));
    Future<Integer> second = async(() -> two.join(2));
    assertThat(leader.gather()).isEqualTo(3);
    leader.start(7, "id");
    assertThat(List.of(first.get(), second.get())).containsOnly(7);
  }

  private Rendezvous rendezvous() {
    return new Rendezvous(3, Address.LOOPBACK, this, "meeting", clock);
  }

  private ExitCodes.Ending ending(int rank) {
    return (code, reason) -> endings.get(rank).complete(code + " " + reason);
  }

  private static <T> Future<T> async(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Threads.daemon("worker", task);
    return task;
  }
}
