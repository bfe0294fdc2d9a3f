package io.katib4j.tune.internal.local;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.Study;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Keeps a command's results from mixing with those of other code or data. Who wrote a file cannot
 * be known, so one that is no code and is written before the first result counts as an output.
 */
public final class NamedFiles {
  private static final Pattern CODE =
      Pattern.compile("(?i).*\\.(py|ipynb|sh|bash|r|jl|m?js|ts|rb|pl|lua|java|jar|kts|scala|go)");
  private static final Pattern SHELL_SIGNS = Pattern.compile("[\\s=,;&|<>()'\"]+");

  private final Map<String, String> stamps = new HashMap<>();
  private final Path directory;
  private final Map<String, String> digests;
  private final Invocation command;
  private boolean hasResults;

  /** Until there is a result there is nothing to mix with, so it takes the files as they are. */
  NamedFiles(Study study, List<TrialRecord> trials) throws IOException {
    this.command = study.command() == null ? Invocation.SEALED : study.command();
    this.directory = Path.of(command.directory());
    this.digests = new TreeMap<>(command.digests());
    this.hasResults = trials.stream().anyMatch(NamedFiles::isResult);
    if (!hasResults && study.command() != null) {
      digests.keySet().removeIf(name -> !Invocation.isShipped(name));
      for (String name : candidates(study)) {
        File file =
            new File(name).isAbsolute() ? new File(name) : new File(directory.toFile(), name);
        if (file.isFile() && file.canRead() && !name.matches("/(dev|proc|sys)/.*")) {
          stamps.put(name, stamp(file.toPath()));
          digests.put(name, Digests.of(file.toPath()));
        }
      }
    }
    verify();
  }

  /** Throws if an experiment's results come from other files than those that are there now. */
  public static void requireUnchanged(Snapshot stored) throws IOException {
    if (stored.trials().stream().anyMatch(NamedFiles::isResult)) {
      new NamedFiles(stored.study(), stored.trials()).verify();
    }
  }

  /** Returns the study with the digests of the files that are guarded now. */
  Study recordedIn(Study study) {
    return study.command() == null
        ? study
        : study.withCommand(command.withDigests(Map.copyOf(digests)));
  }

  /** Throws unless a trial that starts or ends now runs on what the earlier ones did. */
  void verify() throws IOException {
    if (!Files.isDirectory(directory)) {
      throw new Archive.Broken(
          "its command runs in "
              + directory
              + ", which is gone. Restore that folder, or start a new experiment.");
    }
    for (String name : List.copyOf(digests.keySet())) {
      if (Invocation.isShipped(name)) {
        continue;
      }
      Path file = directory.resolve(name);
      String stamp = stamp(file);
      if (stamp.equals(stamps.put(name, stamp))) {
        continue;
      }
      if (!hasResults && !CODE.matcher(name).matches() && !name.equals(command.words().get(0))) {
        digests.remove(name);
      } else if (stamp.isEmpty() || !Digests.of(file).equals(digests.get(name))) {
        throw new Archive.Broken(
            file.normalize()
                + ", which its command names, has changed, so new results would not compare with"
                + " the earlier ones. Restore the file and resume, or start a new experiment. A"
                + " file that trials write belongs under ${trial.output}.");
      }
    }
  }

  void see(TrialRecord ended) {
    hasResults |= isResult(ended);
  }

  private static boolean isResult(TrialRecord trial) {
    return trial.state().isFinished() && trial.state() != TrialState.FAILED;
  }

  private static String stamp(Path file) throws IOException {
    return Files.isRegularFile(file) ? Disk.stamp(file.toRealPath()) : "";
  }

  /** Returns the words, their parts as a shell or an option has them, and the values to fill in. */
  private List<String> candidates(Study study) {
    List<String> names = new ArrayList<>(command.words());
    String before = "";
    for (String part : SHELL_SIGNS.splitAsStream(String.join(" ", command.words())).toList()) {
      names.add(before.equals("-m") ? part.replace('.', '/') + ".py" : part);
      names.add(part);
      before = part;
    }
    command.words().forEach(word -> names.add(word.substring(word.indexOf('=') + 1)));
    names.addAll(study.constants().values());
    study.dimensions().forEach(each -> names.addAll(each.choices()));
    return names.stream().distinct().toList();
  }
}
