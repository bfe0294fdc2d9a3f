package io.katib4j.tune.internal.bundle;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/** Turns a class path into the jars of a bundle. */
final class Libraries {
  private static final int MAX_FOLDER_FILES = 200_000;
  private static final String BOOT_CLASSES = "BOOT-INF/classes/";

  private final Path staging;
  private final String anchorResource;
  private final @Nullable Platform platform;
  private final Map<String, BundleFile> files = new LinkedHashMap<>();
  private int staged;

  /**
   * Starts with no jars.
   *
   * @param anchor the class that holds the objective's code
   * @param platform where trials run, if other platforms' natives are to be left out
   */
  Libraries(Path staging, Class<?> anchor, @Nullable Platform platform) {
    this.staging = staging;
    this.anchorResource = anchor.getName().replace('.', '/') + ".class";
    this.platform = platform;
  }

  List<BundleFile> files() {
    return List.copyOf(files.values());
  }

  void addAll(List<Path> classPath) throws IOException {
    List<String> natives = new ArrayList<>();
    for (Path entry : classPath) {
      if (Files.isDirectory(entry)) {
        addGenerated("classes.jar", BundleFile.Layer.CLASSES, folderEntries(entry));
      } else {
        addJar(entry, entry.getFileName().toString(), natives);
      }
    }
    if (platform != null) {
      platform.requireNatives(natives);
    }
  }

  void addGenerated(String name, BundleFile.Layer layer, Map<String, Jars.Content> entries)
      throws IOException {
    if (!entries.isEmpty()) {
      add(name, layer, Jars.write(stage(), entries));
    }
  }

  /** Adds classes that take the place of any others of their names. */
  void addFirst(String name, Map<String, Jars.Content> entries) throws IOException {
    Map<String, BundleFile> others = new LinkedHashMap<>(files);
    addGenerated(name, BundleFile.Layer.OBJECTIVE, entries);
    files.keySet().removeAll(others.keySet());
    files.putAll(others);
  }

  private void addJar(Path path, String name, List<String> natives) throws IOException {
    natives.add(name);
    if (platform != null && platform.excludesJar(name)) {
      return;
    }
    try (JarFile jar = new JarFile(path.toFile(), false)) {
      if (jar.stream().anyMatch(entry -> entry.getName().startsWith("BOOT-INF/"))) {
        addSpringBoot(jar, natives);
      } else if (jar.getEntry(anchorResource) != null) {
        for (FatJar.Piece piece : FatJar.split(jar, anchorResource, platform)) {
          addGenerated(piece.name(), piece.layer(), piece.entries());
        }
      } else if (jar.stream()
          .anyMatch(
              entry -> !entry.isDirectory() && !entry.getName().equals(JarFile.MANIFEST_NAME))) {
        add(name, BundleFile.Layer.DEPENDENCIES, path);
      }
    }
  }

  /** Spring Boot nests classes and jars where only its own loader finds them. */
  private void addSpringBoot(JarFile jar, List<String> natives) throws IOException {
    Map<String, Jars.Content> classes = new HashMap<>();
    List<JarEntry> nested = new ArrayList<>();
    for (JarEntry entry : jar.stream().filter(each -> !each.isDirectory()).toList()) {
      String name = entry.getName();
      if (name.startsWith(BOOT_CLASSES)) {
        classes.put(name.substring(BOOT_CLASSES.length()), () -> jar.getInputStream(entry));
      } else if (name.startsWith("BOOT-INF/lib/") && name.endsWith(".jar")) {
        nested.add(entry);
      } else if (name.startsWith("META-INF/")
          && !name.equals(JarFile.MANIFEST_NAME)
          && !name.endsWith(".FileSystemProvider")) {
        classes.put(name, () -> jar.getInputStream(entry));
      }
    }
    addGenerated("classes.jar", BundleFile.Layer.CLASSES, classes);
    for (JarEntry entry : nested) {
      Path copy = stage();
      try (InputStream in = jar.getInputStream(entry)) {
        Files.copy(in, copy);
      }
      addJar(copy, entry.getName().substring(entry.getName().lastIndexOf('/') + 1), natives);
    }
  }

  private void add(String name, BundleFile.Layer layer, Path source) throws IOException {
    String safe = name.replaceAll("[^\\w.+-]", "_");
    String path = "lib/" + safe;
    for (int i = 2; files.containsKey(path); i++) {
      path = "lib/" + i + "-" + safe;
    }
    files.put(path, BundleFile.of(path, layer, source));
  }

  private Path stage() {
    return staging.resolve("library-" + staged++);
  }

  /**
   * Lists a class folder. The working directory is on the class path by default and may hold
   * anything, so only classes, properties and META-INF are taken from it.
   */
  private static Map<String, Jars.Content> folderEntries(Path root) throws IOException {
    boolean workingDirectory = Files.isSameFile(root, Path.of(""));
    Map<String, Jars.Content> entries = new HashMap<>();
    if (workingDirectory
        && System.getProperty("java.class.path", "").isEmpty()
        && System.getProperty("jdk.module.main") != null) {
      return entries;
    }
    Files.walkFileTree(
        root,
        Set.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          private int visited;

          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            String name = Disk.relative(root, folder);
            boolean wanted =
                workingDirectory
                    ? name.matches("[\\p{L}\\d_$/]*|META-INF.*")
                    : !name.matches("(.*/)?\\.(git|katib4j)");
            return wanted ? FileVisitResult.CONTINUE : FileVisitResult.SKIP_SUBTREE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            String name = Disk.relative(root, file);
            if (attributes.isRegularFile()
                && (!workingDirectory || isClassOrResource(file, name))) {
              entries.put(name, () -> Files.newInputStream(file));
            }
            if (++visited <= MAX_FOLDER_FILES) {
              return FileVisitResult.CONTINUE;
            }
            if (workingDirectory) {
              return FileVisitResult.TERMINATE;
            }
            throw new KatibException(
                "Cannot bundle the class path folder "
                    + root
                    + ": it has more than "
                    + MAX_FOLDER_FILES
                    + " files. Take it off the class path, and ship data with file(name, path).");
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
            return workingDirectory ? FileVisitResult.CONTINUE : super.visitFileFailed(file, e);
          }
        });
    return entries;
  }

  /**
   * A class counts only if it lies where its package says, unlike those in a build folder below.
   */
  private static boolean isClassOrResource(Path file, String name) {
    if (!name.endsWith(".class")) {
      return name.startsWith("META-INF/") || (name.endsWith(".properties") && !name.contains("/"));
    }
    try {
      return name.equals(ClassFiles.reader(Files.readAllBytes(file)).getClassName() + ".class");
    } catch (IOException | RuntimeException e) {
      return false;
    }
  }
}
