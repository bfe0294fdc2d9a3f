package io.katib4j.compat.support;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Packs a class path into one jar the careless way: of two files with one name, the first wins. */
public final class FatJars {
  private FatJars() {}

  public static Path pack(Path jar, List<Path> path, Predicate<String> keep) throws IOException {
    Set<String> seen = new HashSet<>();
    try (ZipOutputStream out =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (Path entry : path) {
        try (FileSystem zip = Files.isDirectory(entry) ? null : FileSystems.newFileSystem(entry);
            Stream<Path> files = Files.walk(zip == null ? entry : zip.getPath("/"))) {
          for (Path file : files.filter(Files::isRegularFile).toList()) {
            String name = (zip == null ? entry : zip.getPath("/")).relativize(file).toString();
            if (keep.test(name)
                && !name.matches("META-INF/[^/]+\\.(SF|RSA|DSA|MF)|(.*/)?module-info.class")
                && seen.add(name)) {
              out.putNextEntry(new ZipEntry(name));
              Files.copy(file, out);
            }
          }
        }
      }
    }
    return jar;
  }
}
