package io.katib4j.tune.internal.local;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.Mailbox.Answer;
import io.katib4j.tune.internal.local.Mailbox.Request;
import io.katib4j.tune.internal.local.Mailbox.Status;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.Budget;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A driver's side of the mailbox: it shows the latest values, and passes requests to the scheduler.
 * It has its own thread, as the scheduler's may be busy with a proposal.
 */
final class MailboxServer implements Closeable {
  private static final Duration PAUSE = Duration.ofMillis(100);

  private final Archive archive;
  private final Mailbox mailbox;
  private final Closeable lock;
  private final Clock clock;
  private final CountDownLatch closed = new CountDownLatch(1);
  private Status told = new Status(UUID.randomUUID().toString(), Map.of());
  private boolean warned;

  /** Takes over the experiment's lock, and releases it when closed. */
  MailboxServer(Archive archive, Mailbox mailbox, Closeable lock, Clock clock) throws IOException {
    this.archive = archive;
    this.mailbox = mailbox;
    this.lock = lock;
    this.clock = clock;
    mailbox.open(told);
  }

  void start(Scheduler scheduler) {
    Threads.repeat("katib4j-mailbox", PAUSE, closed, () -> attend(scheduler));
  }

  /** Does one round. What fails is tried again in the next. */
  synchronized void attend(Scheduler scheduler) {
    if (closed.getCount() == 0) {
      return;
    }
    try {
      archive.verify();
      for (String id : mailbox.waiting()) {
        Request request = mailbox.take(id);
        if (request != null) {
          mailbox.answer(id, answer(request, scheduler));
        }
      }
      Map<String, Map<String, Double>> latest = new HashMap<>();
      for (TrialRecord trial : Latest.trials(scheduler.snapshot())) {
        latest.put(DiskArchive.stretch(trial), Latest.of(trial));
      }
      Status status = new Status(told.run(), latest);
      if (!status.equals(told)) {
        mailbox.publish(status);
        told = status;
      }
    } catch (Archive.Broken | OutOfMemoryError e) {
      // The scheduler tells of these, if they last.
    } catch (IOException | RuntimeException e) {
      if (!warned) {
        warned = true;
        Log.warn("Other processes may fail to watch or change this experiment: " + e);
      }
    }
  }

  private Answer answer(Request request, Scheduler scheduler) {
    if (!told.run().equals(request.run()) || clock.millis() > request.expiresMillis()) {
      return Answer.AGAIN;
    }
    if (request.stop()) {
      scheduler.askToStop();
      return Answer.DONE;
    }
    Budget wanted = request.to();
    if (wanted == null) {
      return new Answer(false, "It does not know this request. Use the release that it uses.");
    }
    AtomicBoolean current = new AtomicBoolean();
    try {
      boolean accepted =
          scheduler.setBudget(
              study -> {
                current.set(study.budget().equals(request.from()));
                Budget budget = current.get() ? wanted : study.budget();
                StudyCheck.refuse(
                    "The new budget", StudyCheck.budgetProblems(study.withBudget(budget)));
                return budget;
              });
      return accepted && current.get() ? Answer.DONE : Answer.AGAIN;
    } catch (IllegalArgumentException e) {
      return new Answer(false, e.getMessage());
    } catch (IOException e) {
      return new Answer(
          false, "It cannot store it: " + e + ". Check the folder's free space and permissions.");
    }
  }

  @Override
  public synchronized void close() throws IOException {
    closed.countDown();
    try (lock) {
      archive.verify();
      mailbox.close();
    } catch (Archive.Broken e) {
      // What lies there now is not this experiment's.
    }
  }
}
