package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import io.katib4j.Objective;
import io.katib4j.internal.Trees;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.ShippedObjective;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Makes a stored bundle run on this JVM's Katib4j. The classes that differ go into its launcher,
 * which is ahead of all its libraries. So one file is replaced, and a crash leaves either bundle.
 */
public final class Migration {
  private static final String ROOT = Objective.class.getPackageName().replace('.', '/') + "/";
  private static final String LISTENER = ROOT + "dl4j/KatibListener.class";
  private static final Pattern OURS =
      Pattern.compile(Pattern.quote(ROOT) + "((internal|testing|proto|tune|dl4j)/.*)?[^/]+");

  private Migration() {}

  /** Migrates the bundle in a folder, unless it has this Katib4j already. */
  public static void apply(Path bundle, Study study, Map<String, ParameterCodec> codecs)
      throws IOException {
    Path launcher = bundle.resolve(TrialPlan.LAUNCHER);
    Path staging = Files.createTempDirectory("katib4j-bundle-");
    try {
      if (stage(launcher, study, codecs, staging)) {
        Disk.writeAtomically(launcher, out -> Files.copy(staging.resolve(TrialPlan.LAUNCHER), out));
      }
    } finally {
      Trees.delete(staging);
    }
  }

  /** Writes the new launcher, or returns false if none is needed. */
  private static boolean stage(
      Path launcher, Study study, Map<String, ParameterCodec> codecs, Path staging)
      throws IOException {
    Libraries own = new Libraries(staging, Object.class, null);
    own.addAll(ClassPath.of(Migration.class.getClassLoader()));
    try (Closer open = Closer.create()) {
      JarFile old = open.register(new JarFile(launcher.toFile(), false));
      String classPath = old.getManifest().getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
      Map<String, Item> running = ours(own.files().stream().map(BundleFile::source), open);
      Map<String, Item> libraries =
          ours(Stream.of(classPath.split(" ")).map(launcher::resolveSibling), open);
      Map<String, Item> stored = new HashMap<>(libraries);
      stored.putAll(ours(Stream.of(launcher), open));
      boolean listens = libraries.containsKey(LISTENER);
      running.keySet().removeIf(name -> !listens && name.startsWith(ROOT + "dl4j/"));
      if (differing(running, stored).isEmpty()) {
        return false;
      }
      if (listens && !running.containsKey(LISTENER)) {
        throw new IOException(
            "it has another release's katib4j-dl4j, and this program has none to take its place");
      }
      Bundler.launcher(
          staging,
          classPath,
          study.plan(codecs, shippedFiles(launcher)),
          objective(old),
          differing(running, libraries));
      return true;
    }
  }

  /** Returns Katib4j's entries by name, each from the first jar that has it. */
  private static Map<String, Item> ours(Stream<Path> jars, Closer open) throws IOException {
    Map<String, Item> items = new HashMap<>();
    for (Path path : jars.toList()) {
      ZipFile jar = open.register(new ZipFile(path.toFile()));
      jar.stream()
          .filter(entry -> OURS.matcher(entry.getName()).matches())
          .forEach(entry -> items.putIfAbsent(entry.getName(), new Item(jar, entry)));
    }
    return items;
  }

  private static Map<String, Jars.Content> differing(
      Map<String, Item> wanted, Map<String, Item> present) {
    Map<String, Jars.Content> entries = new HashMap<>();
    wanted.forEach(
        (name, item) -> {
          Item other = present.get(name);
          if (other == null || other.entry.getCrc() != item.entry.getCrc()) {
            entries.put(name, () -> item.jar.getInputStream(item.entry));
          }
        });
    return entries;
  }

  /** Only the stored plan has the shipped files' names, and only its own classes can read it. */
  @SuppressWarnings("unchecked")
  private static Map<String, String> shippedFiles(Path launcher) throws IOException {
    try (URLClassLoader theirs =
            new URLClassLoader(
                new URL[] {launcher.toUri().toURL()}, ClassLoader.getPlatformClassLoader());
        ObjectInputStream in =
            new ObjectInputStream(theirs.getResourceAsStream(TrialPlan.PLAN_RESOURCE)) {
              @Override
              protected Class<?> resolveClass(ObjectStreamClass type)
                  throws ClassNotFoundException {
                return Class.forName(type.getName(), false, theirs);
              }
            }) {
      Object plan = in.readObject();
      Field files = plan.getClass().getDeclaredField("files");
      files.setAccessible(true);
      return (Map<String, String>) requireNonNull(files.get(plan));
    } catch (ReflectiveOperationException e) {
      throw new IOException("its plan cannot be read: " + e, e);
    }
  }

  /** Formats 1 and 2 wrote version 1 of the wrapper, whose fields today's class still takes. */
  private static byte[] objective(JarFile launcher) throws IOException {
    try (InputStream in =
        launcher.getInputStream(launcher.getEntry(TrialPlan.OBJECTIVE_RESOURCE))) {
      ByteBuffer stream = ByteBuffer.wrap(in.readAllBytes());
      // After the stream's header, two tags, and the class's name with its length.
      int version = 8 + ShippedObjective.class.getName().length();
      return stream.getLong(version) == 1 ? stream.putLong(version, 2).array() : stream.array();
    }
  }

  private record Item(ZipFile jar, ZipEntry entry) {}
}
