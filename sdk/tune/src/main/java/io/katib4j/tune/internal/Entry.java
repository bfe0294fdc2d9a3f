package io.katib4j.tune.internal;

import io.katib4j.internal.channel.Wire;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;

/**
 * A file, a folder or a link in a listing. A link that stays within its tree also counts as what it
 * leads to, so that a host need never make one.
 *
 * @param path relative, with forward slashes
 * @param size a file's, or else {@link #FOLDER} or {@link #NOTHING}
 * @param digest a file's SHA-256, or nothing
 * @param link a link's target, or nothing
 */
public record Entry(
    String path, long size, String digest, long millis, boolean executable, String link) {
  public static final long FOLDER = -1;

  /** The size of a link that leads out of its tree. */
  public static final long NOTHING = -2;

  public static Entry folder(String path) {
    return new Entry(path, FOLDER, "", 0, false, "");
  }

  public static Entry file(String path, long size, String digest) {
    return new Entry(path, size, digest, 0, false, "");
  }

  public boolean isFile() {
    return size >= 0;
  }

  /** Returns a listing as it is sent and stored. */
  public static byte[] write(Collection<Entry> entries) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      for (Entry each : entries) {
        out.writeUTF(each.path);
        out.writeLong(each.size);
        out.writeUTF(each.digest);
        out.writeLong(each.millis);
        out.writeBoolean(each.executable);
        out.writeUTF(each.link);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** Reads a listing, and refuses one that could lead out of the folder that it is written to. */
  public static List<Entry> read(Path file) throws IOException {
    List<Entry> entries = new ArrayList<>();
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      while (in.available() > 0) {
        Entry entry =
            new Entry(
                in.readUTF(),
                in.readLong(),
                in.readUTF(),
                in.readLong(),
                in.readBoolean(),
                in.readUTF());
        if (!staysInside(entry.path) || (entry.isFile() && !isDigest(entry.digest))) {
          throw new Wire.Refusal("no file can be listed as " + entry);
        }
        entries.add(entry);
      }
    }
    return entries;
  }

  public static boolean isDigest(String text) {
    return text.length() == 64
        && text.chars().allMatch(each -> "0123456789abcdef".indexOf(each) >= 0);
  }

  private static boolean staysInside(String path) {
    return path.indexOf(0) < 0
        && Arrays.stream(path.split("/", -1))
            .noneMatch(name -> name.isEmpty() || name.equals(".") || name.equals(".."));
  }
}
