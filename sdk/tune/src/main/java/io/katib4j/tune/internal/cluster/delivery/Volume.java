package io.katib4j.tune.internal.cluster.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.katib4j.internal.Clock;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.BundleFile;
import io.katib4j.tune.internal.run.Text;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/**
 * Our files on a claim, all in {@link #FOLDER}: {@code blobs/DIGEST}, {@code bundles/ID/} as hard
 * links to them, and {@code outputs/KEY/TRIAL/}. A file gets its name by a rename, after its digest
 * is checked, so an interrupted or concurrent upload leaves nothing half-written.
 */
final class Volume {
  /** The claim may be the user's own, so nothing of ours lies beside their files. */
  static final String FOLDER = "io.katib4j";

  private static final String ENTER =
      "mkdir -p " + FOLDER + "; cd " + FOLDER + "; mkdir -p blobs bundles outputs incoming; ";

  /** Prints nothing if we can write on the volume, or else whether it has any files. */
  static final String ACCESS =
      "[ -w . ] || [ -w "
          + FOLDER
          + " ] || case $(ls -A . 2>&1) in ''|lost+found) echo empty ;; *) echo used ;; esac\n";

  private static final String REMOVE = "rm -rf \"$each\"";
  private static final String HEX = "[0-9a-f]";
  private static final String UUID_GLOB =
      IntStream.of(8, 4, 4, 4, 12).mapToObj(HEX::repeat).collect(joining("-"));

  /**
   * Format 1 shared its folders with the user, so a blob is ours only if our bundle links to it.
   */
  private static final String UNLINK_BLOBS =
      "find \"$each\" -type f -links 2 -exec sh -c 'for file; do sum=$(sha256sum <\"$file\");"
          + " blob=blobs/${sum%% *}; [ ! \"$file\" -ef \"$blob\" ] || rm -f \"$blob\"; done' - {}"
          + " +";

  /** An interrupted upload loses at most one batch, or one larger file. */
  private static final long BATCH_BYTES = 32 << 20;

  private static final int BATCH_FILES = 1_000;
  private static final int BLOCK = 512;

  private final PodShell helper;
  private final Clock clock;

  Volume(PodShell helper, Clock clock) {
    this.helper = helper;
    this.clock = clock;
  }

  void upload(Bundle bundle) throws IOException {
    List<BundleFile> all = bundle.withListing();

    Map<String, BundleFile> missing = new LinkedHashMap<>();
    all.forEach(file -> missing.putIfAbsent(file.digest(), file));
    missing.keySet().removeAll(intactBlobs(missing.keySet()));
    long total = missing.values().stream().mapToLong(BundleFile::size).sum();
    long sent = 0;
    long toldNanos = clock.nanos();
    List<BundleFile> batch = new ArrayList<>();
    long batchBytes = 0;
    for (Iterator<BundleFile> files = missing.values().iterator(); files.hasNext(); ) {
      BundleFile file = files.next();
      batch.add(file);
      batchBytes += file.size();
      if (batchBytes >= BATCH_BYTES || batch.size() >= BATCH_FILES || !files.hasNext()) {
        send(batch);
        sent += batchBytes;
        batch.clear();
        batchBytes = 0;
        if (files.hasNext() && clock.passed(toldNanos, Duration.ofSeconds(2))) {
          Notices.say("Uploading: " + Text.bytes(sent) + " of " + Text.bytes(total) + ".");
          toldNanos = clock.nanos();
        }
      }
    }
    link(bundle, all);
    Notices.say(
        "Uploaded "
            + Text.bytes(total)
            + " of the bundle's "
            + Text.bytes(bundle.size())
            + ", in "
            + missing.size()
            + " files.");
  }

  /** Readies the volume for outputs alone, and throws if they could not be written or fetched. */
  void prepareOutputs() {
    helper.run(
        "prepare the claim for outputs",
        ENTER
            + "[ -w outputs ] || { echo outputs is not writable >&2; exit 1; }; command -v tar || {"
            + " echo there is no tar >&2; exit 1; }\n");
  }

  /** Copies a folder of the volume, as an {@link Outputs.Source} does. */
  void download(String folder, Path target) throws IOException {
    Path archive = target.resolveSibling("output.tar");
    try (OutputStream out = Files.newOutputStream(archive)) {
      helper.exec(
          "fetch a trial's output",
          "[ ! -d " + quote(folder) + " ] || tar -chf - -C " + quote(folder) + " .",
          in -> {},
          out);
    }
    unpack(archive, target);
  }

  /**
   * Copies some files of a folder, each as long as it was when its turn came, since it may grow.
   */
  void download(String folder, List<String> names, Path target) throws IOException {
    Path all = target.resolveSibling("files");
    try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(all))) {
      helper.exec(
          "fetch the trials' points",
          "for each in "
              + names.stream().map(name -> quote(folder + "/" + name)).collect(joining(" "))
              + "; do size=0; [ ! -f \"$each\" ] || size=$(wc -c <\"$each\"); printf %020d $size;"
              + " [ $size -eq 0 ] || cat \"$each\" /dev/zero | head -c $size; done",
          in -> {},
          out);
    }
    try (FileChannel in = FileChannel.open(all)) {
      long at = 0;
      for (String name : names) {
        ByteBuffer header = ByteBuffer.allocate(20);
        at += in.read(header, at);
        long end = at + Long.parseLong(new String(header.array(), UTF_8));
        if (end > in.size()) {
          throw new EOFException("The copy of " + name + " has broken off");
        }
        Files.createDirectories(target.resolve(name).getParent());
        try (FileChannel out =
            FileChannel.open(
                target.resolve(name), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
          while (at < end) {
            at += in.transferTo(at, end - at, out);
          }
        }
      }
    }
  }

  /**
   * Removes our bundles and outputs but those named, and the blobs that nothing else links to. A
   * file that does not have a name of our making stays, wherever it is.
   */
  void clean(Set<String> bundles, Set<String> keys) {
    helper.run("clean the volume", cleaning(bundles, keys));
  }

  /** Removes an experiment's outputs. */
  void freeOutputs(String key) {
    helper.run("remove an experiment's files", removingOutputs(Pick.only(key)));
  }

  /** Removes a bundle, and the blobs that nothing else links to. */
  void freeBundle(String id) {
    helper.run("remove a bundle", removingBundles(Pick.only(id)));
  }

  static String cleaning(Set<String> bundles, Set<String> keys) {
    return removingOutputs(Pick.allBut(keys))
        + removingBundles(Pick.allBut(bundles))
        + Pick.allBut(Set.of()).each(FOLDER + "/incoming", UUID_GLOB, REMOVE);
  }

  static String removingOutputs(Pick keys) {
    return keys.each("outputs", "katib4j-" + UUID_GLOB, REMOVE)
        + keys.each(FOLDER + "/outputs", "katib4j-*" + UUID_GLOB, REMOVE);
  }

  static String removingBundles(Pick ids) {
    return ids.each(
            "bundles",
            HEX.repeat(32),
            "if [ -f \"$each/"
                + TrialPlan.LAUNCHER
                + "\" ]; then "
                + UNLINK_BLOBS
                + "; "
                + REMOVE
                + "; fi")
        + ids.each(FOLDER + "/bundles", HEX.repeat(32), REMOVE)
        + "("
        + ENTER
        + "find blobs -type f -links 1 -name '"
        + HEX.repeat(64)
        + "' -exec rm -f {} +)\n";
  }

  /** Some folders: those named, or all the others. */
  record Pick(Set<String> names, boolean named) {
    static Pick only(String name) {
      return new Pick(Set.of(name), true);
    }

    static Pick allBut(Set<String> names) {
      return new Pick(names, false);
    }

    String each(String folder, String glob, String command) {
      return "for each in %s/%s; do [ -d \"$each\" ] || continue; case $each in ''%s) %s ;; *) %s ;; esac; done\n"
          .formatted(
              folder,
              glob,
              names.stream().map(name -> "|" + quote(folder + "/" + name)).collect(joining()),
              named ? command : "",
              named ? "" : command);
    }
  }

  private Set<String> intactBlobs(Set<String> digests) {
    String sums =
        helper.run(
            "list the volume",
            ENTER
                + "cd blobs\n"
                + "xargs sha256sum 2>/dev/null <<END || true\n"
                + String.join("\n", digests)
                + "\nEND\n");
    return sums.lines()
        .map(line -> line.split(" +", 2))
        .filter(parts -> parts.length == 2 && parts[0].equals(parts[1]))
        .map(parts -> parts[0])
        .collect(Collectors.toSet());
  }

  private void send(List<BundleFile> batch) {
    long length =
        2 * BLOCK
            + batch.stream()
                .mapToLong(file -> BLOCK + (file.size() + BLOCK - 1) / BLOCK * BLOCK)
                .sum();
    String folder = "incoming/" + UUID.randomUUID();
    helper.exec(
        "upload the bundle",
        ENTER
            + "mkdir "
            + folder
            + "; cd "
            + folder
            + "; head -c "
            + length
            + " | tar -xmf -; for each in *; do echo \"$each  $each\"; done | sha256sum -c - >&2;"
            + " sync -d -- *; mv -f * ../../blobs; rmdir \"$PWD\"",
        in -> {
          BufferedOutputStream buffered = new BufferedOutputStream(in, 1 << 16);
          TarArchiveOutputStream tar = new TarArchiveOutputStream(buffered, BLOCK);
          tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
          for (BundleFile file : batch) {
            TarArchiveEntry entry = new TarArchiveEntry(file.digest());
            entry.setSize(file.size());
            entry.setMode(0444);
            entry.setModTime(0);
            tar.putArchiveEntry(entry);
            Files.copy(file.source(), tar);
            tar.closeArchiveEntry();
          }
          tar.finish();
          buffered.flush();
        },
        OutputStream.nullOutputStream());
  }

  private void link(Bundle bundle, List<BundleFile> files) {
    String root = "bundles/" + bundle.id() + "/";
    String spare = "incoming/" + UUID.randomUUID();
    // Some network file systems have no hard links, and get copies.
    StringBuilder script =
        new StringBuilder(
            "put() { [ \"$1\" -ef \"$2\" ] || { { ln \"$1\" S 2>/dev/null || cp \"$1\" S; } && { mv -f S \"$2\" || [ \"$1\" -ef \"$2\" ]; } && rm -f S; }; }\n"
                .replace("S", spare));
    bundle
        .folders()
        .forEach(folder -> script.append("mkdir -p ").append(quote(root + folder)).append('\n'));
    files.forEach(
        file ->
            script
                .append("put blobs/")
                .append(file.digest())
                .append(' ')
                .append(quote(root + file.path()))
                .append('\n'));
    helper.run("assemble the bundle", ENTER + script);
  }

  private static void unpack(Path archive, Path target) throws IOException {
    try (TarArchiveInputStream tar =
        new TarArchiveInputStream(
            new BufferedInputStream(Files.newInputStream(archive)), "UTF-8")) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        // resolveIn refuses a name that would leave the folder.
        Path path = entry.resolveIn(target);
        if (entry.isDirectory()) {
          Files.createDirectories(path);
        } else if (entry.isLink()) {
          Files.copy(new TarArchiveEntry(entry.getLinkName()).resolveIn(target), path);
        } else {
          Files.copy(tar, path);
        }
      }
    }
  }

  static String quote(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }
}
