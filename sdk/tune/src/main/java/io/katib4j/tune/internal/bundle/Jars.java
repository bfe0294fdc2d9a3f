package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.jar.Attributes;
import java.util.jar.Manifest;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes jars whose bytes depend on their content alone. */
public final class Jars {
  /** Any fixed time would do. Before February 1980, the JDK adds a field that varies by zone. */
  private static final LocalDateTime TIME = LocalDateTime.of(2000, 1, 1, 0, 0);

  private Jars() {}

  /** Writes entries in order of name, with their folders, which class path scanners look for. */
  static Path write(Path jar, Map<String, Content> entries) throws IOException {
    write(Files.newOutputStream(jar), entries);
    return jar;
  }

  /** Returns a jar of these classes and of those within them. */
  public static byte[] of(List<Class<?>> classes) throws IOException {
    Map<String, Content> entries = new HashMap<>();
    for (Class<?> outer : classes) {
      for (Class<?> each : outer.getNestMembers()) {
        String name = each.getName().replace('.', '/') + ".class";
        entries.put(name, () -> requireNonNull(each.getResourceAsStream("/" + name)));
      }
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    write(bytes, entries);
    return bytes.toByteArray();
  }

  private static void write(OutputStream jar, Map<String, Content> entries) throws IOException {
    SortedSet<String> names = new TreeSet<>(entries.keySet());
    for (String name : entries.keySet()) {
      for (int slash = name.indexOf('/'); slash >= 0; slash = name.indexOf('/', slash + 1)) {
        names.add(name.substring(0, slash + 1));
      }
    }
    try (ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(jar, 1 << 16))) {
      out.setLevel(Deflater.BEST_SPEED);
      for (String name : names) {
        ZipEntry entry = new ZipEntry(name);
        entry.setTimeLocal(TIME);
        out.putNextEntry(entry);
        Content content = entries.get(name);
        if (content != null) {
          try (InputStream in = content.open()) {
            in.transferTo(out);
          }
        }
      }
    }
  }

  static Content bytes(byte[] bytes) {
    return () -> new ByteArrayInputStream(bytes);
  }

  static Content manifest(Map<String, String> attributes) throws IOException {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    new TreeMap<>(attributes).forEach(manifest.getMainAttributes()::putValue);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    manifest.write(out);
    return bytes(out.toByteArray());
  }

  /** An entry's bytes, read when it is written. */
  interface Content {
    InputStream open() throws IOException;
  }
}
