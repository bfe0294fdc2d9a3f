package io.katib4j.tune.internal.host;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.Archive;
import io.katib4j.tune.internal.local.AttemptTracker;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.local.Launcher;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.porter.Porter;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredAttempts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the {@link AttemptTracker} of one trial whose attempts Kubernetes starts. Only the next
 * attempt knows whether its Job has counted the last as a failure, so that one is ended then.
 * Kubernetes may also run a trial again that has a record.
 */
final class HostedTrial {

  /** The ids of its attempts. */
  private static final String STARTS = "starts.json";

  private static final String LOST = "katib4j-output-lost.txt";
  private static final String NO_RETRY = "The trial failed, and has no retry left.";

  final TrialFiles files;
  private final Study study;
  private final DiskArchive archive;
  private final AttemptTracker tracker;
  private final Path folder;
  private final TrialPods pods;
  private volatile TrialRecord record;
  private volatile Starts starts;
  private volatile boolean settled;

  HostedTrial(Study study, DiskArchive archive, AttemptTracker tracker, TrialRecord record)
      throws IOException {
    this.study = study;
    this.archive = archive;
    this.tracker = tracker;
    this.record = record;
    this.folder = archive.folder(record);
    this.files = new TrialFiles(folder, "output");
    this.pods = new TrialPods(folder, study.resources().workers());
    this.starts =
        Files.exists(folder.resolve(STARTS))
            ? Json.MAPPER.readValue(folder.resolve(STARTS).toFile(), Starts.class)
            : new Starts(List.of(), 0);
  }

  /** Goes on from what an earlier host has stored. */
  synchronized void recover() throws IOException {
    if (!ids().isEmpty()) {
      files.dropHalves();
      settled = record.state().isFinished() || isOver();
      if (record.state().isFinished()) {
        tracker.replay(record);
      } else {
        tracker.adopt(record, ids().get(ids().size() - 1));
      }
    }
  }

  TrialRecord record() {
    return record;
  }

  /** Returns the ids of its attempts, oldest first. */
  List<String> ids() {
    return starts.ids;
  }

  boolean isLatest(String id) {
    List<String> ids = ids();
    return !ids.isEmpty() && ids.get(ids.size() - 1).equals(id);
  }

  boolean isSettled() {
    return settled;
  }

  synchronized void note(TrialRecord told) throws IOException {
    if (!told.parameters().equals(record.parameters())
        || (told.state() == TrialState.FAILED && record.state() != TrialState.FAILED)) {
      save(told);
    }
  }

  synchronized Host.Welcome begin(String id, int failures, boolean lasting) throws IOException {
    boolean isNew = !ids().contains(id);
    // So that no file of the last attempt comes between.
    synchronized (files) {
      if (isNew) {
        // A Job that does not count its pods' failures makes every restart look like one.
        boolean failed = failures == Host.UNKNOWN || failures > starts.podFailures;
        boolean wasLast =
            !ids().isEmpty()
                && archive.attempts(record).running()
                && end(new Launcher.Outcome(cause(), false, !failed, ""));
        if (wasLast && failures != Host.UNKNOWN) {
          return new Host.Welcome(
              ids().size() + 1,
              false,
              failed ? ExitCodes.NO_RETRY_LEFT : ExitCodes.NO_RESTART_LEFT,
              failed ? NO_RETRY : Attempts.RESTLESS);
        }
        // A Trial that is deleted comes back under its name, and starts from nothing too.
        if (wasLast || pods.hasSucceeded(0)) {
          files.clear();
          archive.newLog(record, Archive.Source.OWN);
        }
        long started = record.startedMillis() != 0 ? record.startedMillis() : Clock.SYSTEM.millis();
        save(
            TrialRecord.open(
                record.number(),
                record.name(),
                TrialState.RUNNING,
                "",
                record.parameters(),
                started));
        if (ids().isEmpty() && failures > 0) {
          // Its pods have failed before they reached this host.
          archive.saveAttempts(record, new StoredAttempts(0, failures, false, -1, 0));
        }
        Starts more = new Starts(Stream.concat(ids().stream(), Stream.of(id)).toList(), failures);
        Disk.writeAtomically(
            folder.resolve(STARTS), out -> out.write(Json.MAPPER.writeValueAsBytes(more)));
        starts = more;
        settled = false;
      }
      // The last call may have broken off just here.
      boolean due = isLatest(id) && !archive.attempts(record).running();
      if (isNew || due) {
        tracker.begin(record, due || ids().size() > 1, id);
      }
    }
    return new Host.Welcome(ids().indexOf(id) + 1, lasting && ids().size() == 1, 0, "");
  }

  /** Does as {@link FileService#tell}, and stores the trial's record if no other pod is to come. */
  synchronized long tell(
      FileService.Pass pass, long offset, byte[] bytes, FileService.@Nullable Ending ending)
      throws IOException {
    long held = pods.tell(pass, archive.printed(record, pass.rank()), offset, bytes, ending);
    boolean current = pass.attempt().isEmpty() || isLatest(pass.attempt());
    if (ending != null && current && !record.state().isFinished() && isOver()) {
      settled = true;
      try {
        if (pods.hasSucceeded()) {
          succeed();
        } else {
          end(new Launcher.Outcome(cause(), false));
        }
      } catch (IOException e) {
        Log.warn("The sampler has only Katib's word on " + record.name() + ": " + e);
      }
    }
    return held;
  }

  private void succeed() throws IOException {
    files.release();
    String remark = pods.remark();
    if (remark.contains(Porter.OUTPUT_LOST)) {
      // Once the pods are gone, Katib has no word of it.
      Files.writeString(Files.createDirectories(archive.output(record)).resolve(LOST), remark);
    }
    end(new Launcher.Outcome(null, false, false, remark));
  }

  private boolean isOver() throws IOException {
    return pods.hasSucceeded()
        || (pods.hasFailed()
            && !archive.attempts(record).count().after(true).isAllowed(study.limits()));
  }

  /** Ends the latest attempt, and returns whether it was the last. */
  private boolean end(Launcher.Outcome outcome) throws IOException {
    TrialRecord done =
        tracker.end(
            record,
            archive.attempts(record).count(),
            outcome,
            (trial, sequel) -> {
              if (sequel == AttemptTracker.Sequel.FROM_SCRATCH) {
                files.clear();
              } else if (sequel == AttemptTracker.Sequel.FROM_CHECKPOINT) {
                files.prepare();
              }
            });
    if (done != null) {
      record = done;
      settled = true;
    }
    return done != null;
  }

  private String cause() {
    TrialPods.Known pod = pods.culprit();
    return pod == null ? NO_RETRY : pod.cause();
  }

  /** It counts even if the claim is full. */
  private void save(TrialRecord changed) throws IOException {
    record = changed;
    Files.createDirectories(folder);
    archive.saveTrial(changed);
  }

  /**
   * What Kubernetes has started, as it is stored.
   *
   * @param podFailures the Job's count of failed pods when the latest began
   */
  record Starts(List<String> ids, int podFailures) {}
}
