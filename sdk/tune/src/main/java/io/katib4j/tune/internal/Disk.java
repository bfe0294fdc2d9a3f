package io.katib4j.tune.internal;

import io.katib4j.KatibException;
import io.katib4j.internal.BusyFiles;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.function.LongConsumer;

/** File operations that the JDK lacks. */
public final class Disk {
  private Disk() {}

  /** Replaces a file so that a crash or a full disk leaves the old content or the new, whole. */
  public static void writeAtomically(Path file, Content content) throws IOException {
    Path temporary = file.resolveSibling(file.getFileName() + ".tmp");
    try {
      // A stream and not a channel, which an interrupt would close.
      try (FileOutputStream out = new FileOutputStream(temporary.toFile())) {
        content.writeTo(out);
        out.getFD().sync();
      }
      BusyFiles.replace(temporary, file);
    } finally {
      Files.deleteIfExists(temporary);
    }
  }

  /** Returns text that changes when a file is written to. All folders have the same. */
  public static String stamp(Path file) throws IOException {
    BasicFileAttributes now =
        Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    return now.isDirectory() ? "folder" : now.size() + " " + now.lastModifiedTime();
  }

  /** Copies a file, tells of the size of each piece, and returns its SHA-256. */
  public static String copy(Path file, OutputStream out, LongConsumer progress) throws IOException {
    byte[] buffer = new byte[1 << 16];
    try (InputStream in = Files.newInputStream(file)) {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        digest.update(buffer, 0, count);
        out.write(buffer, 0, count);
        progress.accept(count);
      }
      return HexFormat.of().formatHex(digest.digest());
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }

  /** Returns the absolute path, or throws if this JVM's locale would turn it into another. */
  public static Path absolute(Path path) {
    String working = System.getProperty("user.dir");
    if (!path.isAbsolute() && working.indexOf(0xFFFD) >= 0) {
      throw unspellable(working);
    }
    Path absolute = path.toAbsolutePath();
    if (path.getFileSystem().equals(FileSystems.getDefault())
        && !path(absolute.toString()).equals(absolute)) {
      throw unspellable(absolute.toString());
    }
    return absolute;
  }

  /** Parses a path, and explains one that this JVM's locale cannot spell. */
  public static Path path(String text) {
    try {
      return Path.of(text);
    } catch (InvalidPathException e) {
      throw text.chars().allMatch(each -> each < 128) ? e : unspellable(text);
    }
  }

  private static KatibException unspellable(String path) {
    return new KatibException(
        "Cannot use "
            + path
            + ": the locale's encoding, "
            + System.getProperty("sun.jnu.encoding")
            + ", cannot spell that path. Start Java in a locale that can, as with LC_ALL=C.UTF-8,"
            + " or use a path of ASCII characters.");
  }

  /** Returns the path of {@code file} under {@code root}, with forward slashes. */
  public static String relative(Path root, Path file) {
    return root.relativize(file).toString().replace(File.separatorChar, '/');
  }

  /** Writes a file's bytes, and leaves the stream open. */
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }
}
