package io.katib4j.tune.internal.bundle;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Splits the jar that holds the objective by package, so that an edit changes one small piece and
 * the libraries packed beside it keep their digests.
 */
final class FatJar {
  private static final long OWN_PIECE_BYTES = 512 << 10;
  private static final Pattern VERSIONED = Pattern.compile("^META-INF/versions/\\d+/");
  private static final Pattern SIGNATURE =
      Pattern.compile("META-INF/([^/]+\\.(SF|RSA|DSA|EC)|INDEX\\.LIST|MANIFEST\\.MF)");

  /** Files that builds stamp with a time or a commit. */
  private static final Pattern STAMPED =
      Pattern.compile("(META-INF/(maven/.*/)?)?[^/]+\\.properties");

  private FatJar() {}

  record Piece(String name, BundleFile.Layer layer, Map<String, Jars.Content> entries) {}

  static List<Piece> split(JarFile jar, String anchorResource, @Nullable Platform platform)
      throws IOException {
    String ownFolder = anchorResource.substring(0, anchorResource.lastIndexOf('/') + 1);
    if (platform != null) {
      platform.requireNativeEntries(jar.stream().map(JarEntry::getName).toList());
    }
    List<JarEntry> own = new ArrayList<>();
    Map<String, List<JarEntry>> groups = new TreeMap<>();
    for (JarEntry entry : jar.stream().toList()) {
      String name = entry.getName();
      if (entry.isDirectory()
          || SIGNATURE.matcher(name).matches()
          || (platform != null && platform.excludesEntry(name))) {
        continue;
      }
      String logical = VERSIONED.matcher(name).replaceFirst("");
      boolean beside =
          logical.endsWith(".class")
              && logical.startsWith(ownFolder)
              && logical.indexOf('/', ownFolder.length()) < 0;
      if (beside || STAMPED.matcher(name).matches()) {
        own.add(entry);
      } else {
        groups.computeIfAbsent(prefix(logical, 3), key -> new ArrayList<>()).add(entry);
      }
    }
    List<Piece> pieces = new ArrayList<>();
    List<JarEntry> small = new ArrayList<>();
    for (Map.Entry<String, List<JarEntry>> group : groups.entrySet()) {
      boolean users = prefix(group.getKey(), 2).equals(prefix(anchorResource, 2));
      if (group.getValue().stream().mapToLong(JarEntry::getSize).sum() >= OWN_PIECE_BYTES) {
        boolean edited =
            group.getKey().equals(prefix(anchorResource, 3))
                && group.getValue().stream().mapToLong(JarEntry::getSize).sum()
                    < 8 * OWN_PIECE_BYTES;
        pieces.add(
            piece(
                jar,
                "app-" + group.getKey().replace('/', '.') + "jar",
                edited ? BundleFile.Layer.CLASSES : BundleFile.Layer.DEPENDENCIES,
                group.getValue()));
      } else {
        (users ? own : small).addAll(group.getValue());
      }
    }
    pieces.add(0, piece(jar, "classes.jar", BundleFile.Layer.CLASSES, own));
    if (!small.isEmpty()) {
      pieces.add(piece(jar, "app.jar", BundleFile.Layer.DEPENDENCIES, small));
    }
    return pieces;
  }

  private static Piece piece(
      JarFile jar, String name, BundleFile.Layer layer, List<JarEntry> entries) throws IOException {
    Map<String, Jars.Content> contents = new HashMap<>();
    entries.forEach(entry -> contents.put(entry.getName(), () -> jar.getInputStream(entry)));
    Map<String, String> attributes = new HashMap<>();
    Manifest manifest = jar.getManifest();
    List<String> kept =
        layer == BundleFile.Layer.CLASSES
            ? List.of("Multi-Release", "Implementation-Version")
            : List.of("Multi-Release");
    for (String key : kept) {
      String value = manifest == null ? null : manifest.getMainAttributes().getValue(key);
      if (value != null) {
        attributes.put(key, value);
      }
    }
    contents.put(JarFile.MANIFEST_NAME, Jars.manifest(attributes));
    return new Piece(name, layer, contents);
  }

  /** Returns up to {@code depth} leading folders of a path, each with its slash. */
  private static String prefix(String path, int depth) {
    int end = 0;
    for (int i = 0; i < depth && path.indexOf('/', end) >= 0; i++) {
      end = path.indexOf('/', end) + 1;
    }
    return path.substring(0, end);
  }
}
