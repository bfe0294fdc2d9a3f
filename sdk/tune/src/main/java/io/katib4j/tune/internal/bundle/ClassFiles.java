package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;

/**
 * The bytecode of an objective's classes. A class is bundled if the class path's jars hold it, and
 * loose if it exists only in memory, as in JShell, a notebook or a single-file program.
 */
final class ClassFiles implements AutoCloseable {
  private static final int MAJOR_VERSION_OFFSET = 44;

  private static final Pattern FAMILY =
      Pattern.compile("(?!io/katib4j/)\\w+/((github|gitlab|apache|eclipse|google)/)?+\\w+/");

  private final Class<?> anchor;
  private final @Nullable String family;
  private final List<ZipFile> jars = new ArrayList<>();
  private final List<ZipFile> usersJars = new ArrayList<>();
  private final Map<String, Optional<byte[]>> loose = new HashMap<>();
  private final Map<String, List<String>> mentions = new HashMap<>();

  ClassFiles(List<BundleFile> libraries, Class<?> anchor) throws IOException {
    this.anchor = anchor;
    Matcher start = FAMILY.matcher(anchor.getName().replace('.', '/'));
    this.family = start.lookingAt() ? start.group() : null;
    for (BundleFile library : libraries) {
      ZipFile jar = new ZipFile(library.source().toFile());
      jars.add(jar);
      if (library.layer() == BundleFile.Layer.CLASSES) {
        usersJars.add(jar);
      }
    }
  }

  /** Parses a class of any version: only its names and instructions are read. */
  static ClassReader reader(byte[] bytes) {
    byte[] copy = bytes.clone();
    copy[7] = (byte) Math.min(copy[7], Opcodes.V25);
    return new ClassReader(copy);
  }

  /** Returns whether a class was compiled from a JShell or notebook snippet. */
  static boolean isSnippet(String internalName) {
    return internalName.startsWith("REPL/");
  }

  Class<?> load(String internalName) throws ClassNotFoundException {
    return Class.forName(internalName.replace('/', '.'), false, anchor.getClassLoader());
  }

  Field field(ReachableCode.StaticField field) {
    try {
      return load(field.owner()).getDeclaredField(field.name());
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException(
          "Cannot ship the objective: cannot read " + field.label() + ": " + e, e);
    }
  }

  /** Returns whether a class has been initialized in this JVM, and leaves it as it is. */
  boolean isStarted(String internalName) {
    try {
      return Statics.isStarted(load(internalName));
    } catch (ClassNotFoundException | LinkageError e) {
      return false;
    }
  }

  boolean isBundled(String internalName) {
    return jars.stream().anyMatch(jar -> jar.getEntry(internalName + ".class") != null);
  }

  /** Returns the bytes of a class that the user wrote, or null for a library's or the JDK's. */
  byte @Nullable [] users(String internalName) {
    if (internalName.matches("io/katib4j/([^/]+|(internal|proto|testing)/.*)")) {
      return null;
    }
    for (ZipFile jar : isKin(internalName) ? jars : usersJars) {
      ZipEntry entry = jar.getEntry(internalName + ".class");
      if (entry != null) {
        try (InputStream in = jar.getInputStream(entry)) {
          return in.readAllBytes();
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
    return loose(internalName);
  }

  /** Returns the user's classes whose bytecode names a class, among those that can be listed. */
  List<String> mentioning(String internalName) {
    return mentions.computeIfAbsent(
        internalName,
        wanted ->
            Stream.of(
                    jars.stream()
                        .flatMap(
                            jar ->
                                jar.stream()
                                    .map(ZipEntry::getName)
                                    .filter(name -> usersJars.contains(jar) || isKin(name)))
                        .filter(name -> name.endsWith(".class"))
                        .map(name -> name.substring(0, name.length() - ".class".length())),
                    Arrays.stream(new Throwable().getStackTrace())
                        .map(frame -> frame.getClassName().replace('.', '/')),
                    List.copyOf(loose.keySet()).stream())
                .flatMap(names -> names)
                .distinct()
                .filter(
                    name -> {
                      byte[] bytes = users(name);
                      return bytes != null && new String(bytes, UTF_8).contains(wanted);
                    })
                .toList());
  }

  /** Returns the bytes of a loose class, or null if it is not one or they cannot be had. */
  byte @Nullable [] loose(String internalName) {
    return loose
        .computeIfAbsent(internalName, name -> Optional.ofNullable(readLoose(name)))
        .orElse(null);
  }

  /**
   * Returns the Java version of the newest bytecode: all of the user's, and a sample of each
   * library's.
   */
  int newestJava(List<BundleFile> libraries) throws IOException {
    int newest = 0;
    for (BundleFile library : libraries) {
      try (ZipFile jar = new ZipFile(library.source().toFile())) {
        List<? extends ZipEntry> classes =
            jar.stream()
                .filter(
                    entry ->
                        entry.getName().endsWith(".class")
                            && !entry.getName().startsWith("META-INF/"))
                .limit(library.layer() == BundleFile.Layer.DEPENDENCIES ? 3 : Long.MAX_VALUE)
                .toList();
        for (ZipEntry entry : classes) {
          try (InputStream in = jar.getInputStream(entry)) {
            byte[] head = in.readNBytes(8);
            newest = Math.max(newest, head.length == 8 ? head[7] - MAJOR_VERSION_OFFSET : 0);
          }
        }
      }
    }
    // A library may carry classes for later JDKs than the one it runs on here.
    return Math.min(newest, Runtime.version().feature());
  }

  @Override
  public void close() throws IOException {
    for (ZipFile jar : jars) {
      jar.close();
    }
  }

  /** The other modules of a project are jars, whose packages start as the objective's does. */
  private boolean isKin(String internalName) {
    return family != null && internalName.startsWith(family);
  }

  private byte @Nullable [] readLoose(String internalName) {
    ClassLoader loader = anchor.getClassLoader();
    String resource = internalName + ".class";
    if (loader == null || internalName.startsWith("java/") || isBundled(internalName)) {
      return null;
    }
    URL url = loader.getResource(resource);
    if (url != null && url.getProtocol().equals("jrt")) {
      return null;
    }
    if (url != null
        && url.getProtocol().equals("jar")
        && isSnippet(anchor.getName().replace('.', '/'))) {
      // One of the kernel's own classes.
      return null;
    }
    try (InputStream in = loader.getResourceAsStream(resource)) {
      return in != null ? in.readAllBytes() : fromKernel(loader, internalName.replace('/', '.'));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** JJava serves no resources, but its loader, or the object around it, has a map of classes. */
  private static byte @Nullable [] fromKernel(ClassLoader loader, String name) {
    Object outer = field(loader, "this$0");
    return field(outer != null ? outer : loader, "declaredClasses") instanceof Map<?, ?> classes
            && classes.get(name) instanceof byte[] bytes
        ? bytes
        : null;
  }

  private static @Nullable Object field(Object owner, String name) {
    try {
      Field field = owner.getClass().getDeclaredField(name);
      return field.trySetAccessible() ? field.get(owner) : null;
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }
}
