package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Log;
import java.io.File;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the jars and folders that an objective's classes come from, in the order they are searched.
 */
final class ClassPath {
  /** Packages of notebook kernels, whose jars a trial has no use for. */
  private static final List<String> KERNELS = List.of("org/dflib/jjava/", "io/github/spencerpark/");

  private final Set<Path> entries = new LinkedHashSet<>();

  private ClassPath() {}

  static List<Path> of(@Nullable ClassLoader loader) throws IOException {
    ClassPath path = new ClassPath();
    path.addLoader(loader);
    path.addLoader(Thread.currentThread().getContextClassLoader());
    path.addLoader(ClassPath.class.getClassLoader());
    return List.copyOf(path.entries);
  }

  private void addLoader(@Nullable ClassLoader loader) throws IOException {
    if (loader == null) {
      return;
    }
    addLoader(loader.getParent());
    if (loader instanceof URLClassLoader urls) {
      for (URL url : urls.getURLs()) {
        add(url);
      }
    } else if (loader == ClassLoader.getSystemClassLoader()) {
      for (String entry : System.getProperty("java.class.path", "").split(File.pathSeparator, -1)) {
        add(Path.of(entry));
      }
      for (java.lang.module.ResolvedModule module :
          ModuleLayer.boot().configuration().modules().stream()
              .sorted(Comparator.comparing(java.lang.module.ResolvedModule::name))
              .toList()) {
        URI location = module.reference().location().orElse(null);
        if (location != null && "file".equals(location.getScheme())) {
          add(Path.of(location));
        }
      }
    }
  }

  private void add(URL url) throws IOException {
    if (url.getProtocol().equals("file")) {
      try {
        add(Path.of(url.toURI()));
      } catch (URISyntaxException | IllegalArgumentException e) {
        // File.toURL and its like leave spaces unescaped.
        add(new File(url.getPath()).toPath());
      }
    }
  }

  private void add(Path given) throws IOException {
    Path entry = given.toAbsolutePath().normalize();
    if (Files.isDirectory(entry)) {
      entries.add(entry);
    }
    if (!Files.isRegularFile(entry) || entries.contains(entry)) {
      return;
    }
    String listed;
    try (JarFile jar = new JarFile(entry.toFile(), false)) {
      if (KERNELS.stream().anyMatch(name -> jar.getEntry(name) != null)) {
        return;
      }
      Manifest manifest = jar.getManifest();
      listed =
          manifest == null
              ? null
              : manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
    } catch (ZipException e) {
      // The JVM also passes over an entry that is not a jar, such as a POM.
      return;
    }
    entries.add(entry);
    // Surefire and IDEs shorten a long class path to one jar whose manifest lists it.
    for (StringTokenizer names = new StringTokenizer(requireNonNullElse(listed, ""));
        names.hasMoreTokens(); ) {
      try {
        add(entry.toUri().resolve(names.nextToken()).toURL());
      } catch (IllegalArgumentException | MalformedURLException e) {
        Log.info("A Class-Path entry of " + entry + " is not a URL, and is left out: " + e);
      }
    }
  }
}
