package io.katib4j.dl4j;

import io.katib4j.KatibException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;

/** A file that is replaced whole or not at all: a format's name, the content, and a checksum. */
final class CheckpointFile {
  private static final String FORMAT = "katib4j checkpoint 1";
  private static final int BUFFER = 1 << 16;

  private final Path path;

  CheckpointFile(Path directory) {
    this.path = directory.resolve("checkpoint.bin");
  }

  void write(Part<DataOutputStream> content) {
    Path partial = path.resolveSibling("checkpoint.tmp");
    try {
      Files.createDirectories(path.toAbsolutePath().getParent());
      try (FileOutputStream file = new FileOutputStream(partial.toFile())) {
        CRC32 sum = new CRC32();
        DataOutputStream out =
            new DataOutputStream(
                new BufferedOutputStream(new CheckedOutputStream(file, sum), BUFFER));
        out.writeUTF(FORMAT);
        content.transfer(out);
        out.flush();
        out.writeLong(sum.getValue());
        out.flush();
        // A node that is taken away loses what is still in its memory.
        file.getFD().sync();
      }
      Files.move(partial, path, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new KatibException(
          "Cannot write the checkpoint " + path + ": " + e + ". Check the disk's free space.", e);
    }
  }

  /** Reads the file if there is one, and only once all of it is known to be sound. */
  void read(Part<DataInputStream> content) {
    if (Files.notExists(path)) {
      return;
    }
    try (FileInputStream file = new FileInputStream(path.toFile())) {
      if (!isSound(file)) {
        throw refuse("it is damaged, as its checksum shows");
      }
      file.getChannel().position(0);
      DataInputStream in = new DataInputStream(new BufferedInputStream(file, BUFFER));
      if (!in.readUTF().equals(FORMAT)) {
        throw refuse("a later release of Katib4j wrote it");
      }
      content.transfer(in);
    } catch (IOException e) {
      throw new KatibException(
          "Cannot go on from the checkpoint "
              + path
              + ": "
              + e
              + ". Check its disk and permissions.",
          e);
    }
  }

  KatibException refuse(String cause) {
    return new KatibException(
        "Cannot go on from the checkpoint "
            + path
            + ": "
            + cause
            + ". Delete it to train from the start.");
  }

  private static boolean isSound(FileInputStream file) throws IOException {
    long left = file.getChannel().size() - Long.BYTES;
    if (left <= 0) {
      return false;
    }
    DataInputStream in = new DataInputStream(file);
    CRC32 sum = new CRC32();
    byte[] buffer = new byte[BUFFER];
    while (left > 0) {
      int length = (int) Math.min(BUFFER, left);
      in.readFully(buffer, 0, length);
      sum.update(buffer, 0, length);
      left -= length;
    }
    return in.readLong() == sum.getValue();
  }

  interface Part<S> {
    void transfer(S stream) throws IOException;
  }
}
