package io.katib4j.internal.trial;

import io.katib4j.internal.Current;
import io.katib4j.internal.Settings;
import io.katib4j.internal.channel.Assignment;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.Reporters;
import java.io.FileDescriptor;
import java.io.InputStream;
import java.io.PrintStream;
import org.jspecify.annotations.Nullable;

/**
 * The life of a JVM that runs one trial after another. It takes another only after a success that
 * has left nothing running. In every other case it ends as a fresh JVM does, and is replaced.
 */
final class TrialLoop {
  private TrialLoop() {}

  /** Returns why the last trial failed, or null. */
  static @Nullable String work(TrialProcess process, Assignment first, Runner trialCurves)
      throws Exception {
    PrintStream out = new LastingStream(System.out, "stdout");
    PrintStream err = new LastingStream(System.err, "stderr");
    System.setOut(out);
    System.setErr(err);

    // Between trials, a report is refused and goes to no one else.
    Recorder nobody = Reporters.silent();
    nobody.close();
    Current.bindProcess(nobody, null);
    for (Assignment next = first; next != null; next = process.next()) {
      System.setIn(InputStream.nullInputStream());
      System.setProperty(Settings.TRIAL_NAME, next.trial);
      long start = System.nanoTime();
      String failure = trialCurves.run(next);
      Thread.interrupted();
      System.out.flush();
      System.err.flush();
      System.setOut(out);
      System.setErr(err);
      if (failure != null) {
        return failure;
      }
      if (!FileDescriptor.out.valid() || !FileDescriptor.err.valid()) {
        // The trial has closed one by its descriptor, and only a new JVM has another.
        return null;
      }
      String left = Leftovers.find(System.nanoTime() - start);
      if (left != null) {
        process.remark("The trial left " + left + " running, so its JVM is not used again.");
        return null;
      }

      out.flush();
      err.flush();
    }
    return null;
  }

  interface Runner {
    @Nullable String run(Assignment assignment) throws Exception;
  }
}
