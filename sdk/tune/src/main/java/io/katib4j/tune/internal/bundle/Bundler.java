package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.Trees;
import io.katib4j.internal.trial.Decoder;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.SealedObjective;
import io.katib4j.internal.trial.TrialMain;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.FileProgress;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds a {@link Bundle}. The same code, libraries and files always give the same one. */
public final class Bundler {
  /** The bytecode level of katib4j-tune, which travels with every objective. */
  private static final int LEAST_JAVA = 17;

  private Bundler() {}

  /**
   * Bundles an objective with the state that it relies on.
   *
   * @param codecs how the trial reads each of its arguments
   * @param cluster what trials on a cluster need, or null if they run on this machine
   * @throws IllegalArgumentException if the objective cannot travel
   */
  public static Bundle build(
      Study study,
      Map<String, ParameterCodec> codecs,
      Map<String, Path> data,
      Objective objective,
      @Nullable Cluster cluster)
      throws IOException {
    Platform platform = cluster == null ? null : cluster.platform();
    SparkHandles.refuseIn(objective);
    Path staging = Files.createTempDirectory("katib4j-bundle-");
    try {
      Class<?> anchor = Captures.anchor(objective);
      Libraries libraries = new Libraries(staging, anchor, platform);
      List<Path> classPath = ClassPath.of(anchor.getClassLoader());
      libraries.addAll(classPath);
      List<BundleFile> files = new ArrayList<>();
      SortedSet<String> folders = new TreeSet<>(List.of("lib"));
      Map<String, String> locations = addData(data, files, folders);
      try (ClassFiles classes = new ClassFiles(libraries.files(), anchor)) {
        PackedObjective packed =
            PackedObjective.pack(objective, classes, study.resources(), platform != null);
        // The class path itself adds this machine's natives, which a pod's libraries may lack.
        packed.addChangedStatics(
            new CleanJvm(
                staging,
                Stream.concat(
                        libraries.files().stream().map(BundleFile::source), classPath.stream())
                    .toList()));
        if (platform != null) {
          packed.localPaths().forEach(Log::warn);
        }
        libraries.addFirst("snippets.jar", packed.ownClasses());
        files.addAll(libraries.files());
        if (classes.isBundled("org/bytedeco/javacpp/Pointer")) {
          files.add(
              BundleFile.of(
                  Bundle.OFF_HEAP_MARK,
                  BundleFile.Layer.DEPENDENCIES,
                  Files.createFile(staging.resolve("empty"))));
        }
        TrialPlan plan = study.plan(codecs, locations);
        byte[] bundled = packed.bytes();
        if (cluster != null) {
          SealedObjective seal =
              bundled.length <= SealedObjective.SMALL_BYTES
                  ? SealedObjective.ofSmall(bundled)
                  : SealedObjective.ofLarge(
                      bundled, Salt.of(Path.of(System.getProperty("user.home"))));
          Files.write(staging.resolve(Bundle.SEAL), seal.secret);
          bundled = seal.bundled;
          plan = plan.onKatib(cluster.declared());
          files.add(toolLauncher(staging, libraries.files()));
        }
        String paths = libraries.files().stream().map(BundleFile::path).collect(joining(" "));
        files.add(launcher(staging, paths, plan, bundled, Map.of()));
        return new Bundle(
            List.copyOf(files),
            folders,
            Math.max(LEAST_JAVA, classes.newestJava(libraries.files())),
            staging);
      }
    } catch (IOException | RuntimeException e) {
      Trees.delete(staging);
      throw e;
    }
  }

  /** Explains why a bundle could not be built or sent. */
  public static KatibException failure(IOException e) {
    return new KatibException(
        "Cannot bundle the objective: "
            + e
            + ". Check that its files can be read, and the room in java.io.tmpdir.",
        e);
  }

  /** Writes the launcher, with classes that take the place of any on its class path. */
  static BundleFile launcher(
      Path staging,
      String classPath,
      TrialPlan plan,
      byte[] objective,
      Map<String, Jars.Content> classes)
      throws IOException {
    Map<String, Jars.Content> entries = new HashMap<>(classes);
    entries.put(
        JarFile.MANIFEST_NAME,
        Jars.manifest(Map.of("Main-Class", TrialMain.class.getName(), "Class-Path", classPath)));
    entries.put(TrialPlan.PLAN_RESOURCE, Jars.bytes(new Serializer().serialize(plan)));
    entries.put(Decoder.RESOURCE, Jars.bytes(new Serializer().serialize(plan.decoder)));
    entries.put(TrialPlan.OBJECTIVE_RESOURCE, Jars.bytes(objective));
    Path jar = Jars.write(staging.resolve(TrialPlan.LAUNCHER), entries);
    return BundleFile.of(TrialPlan.LAUNCHER, BundleFile.Layer.OBJECTIVE, jar);
  }

  /** Writes a jar whose class path has only the libraries that hold Katib4j. */
  private static BundleFile toolLauncher(Path staging, List<BundleFile> libraries)
      throws IOException {
    String root = Objective.class.getPackageName().replace('.', '/');
    Pattern ours =
        Pattern.compile(Pattern.quote(root) + "/((tune|proto|internal)/.*|[^/]*)\\.class");
    List<String> paths = new ArrayList<>();
    for (BundleFile library : libraries) {
      try (JarFile jar = new JarFile(library.source().toFile(), false)) {
        if (jar.stream().anyMatch(entry -> ours.matcher(entry.getName()).matches())) {
          paths.add(library.path());
        }
      }
    }
    Path jar =
        Jars.write(
            staging.resolve(Bundle.TOOLS),
            Map.of(
                JarFile.MANIFEST_NAME,
                Jars.manifest(Map.of("Class-Path", String.join(" ", paths)))));
    return BundleFile.of(Bundle.TOOLS, BundleFile.Layer.OBJECTIVE, jar);
  }

  /** Adds the shipped files, each under its own file name, and returns where each lies. */
  private static Map<String, String> addData(
      Map<String, Path> data, List<BundleFile> files, Set<String> folders) throws IOException {
    Map<String, String> locations = new LinkedHashMap<>();
    Map<String, Path> found = new LinkedHashMap<>();
    long total = 0;
    for (Map.Entry<String, Path> each : data.entrySet()) {
      Path root = each.getValue();
      String parent = TrialPlan.DATA + "/" + locations.size();
      String location = parent + "/" + requireNonNullElse(root.getFileName(), "root");
      locations.put(each.getKey(), location);
      folders.addAll(List.of(TrialPlan.DATA, parent));
      try (Stream<Path> paths = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
        for (Path path : paths.sorted().toList()) {
          String inside = path.equals(root) ? location : location + "/" + Disk.relative(root, path);
          if (inside.substring(location.length()).matches("(?s).*/\\.katib4j(/.*)?")) {
            continue;
          }
          Disk.absolute(path);
          if (Files.isDirectory(path)) {
            folders.add(inside);
          } else if (Files.isRegularFile(path)) {
            found.put(inside, path);
            total += Files.size(path);
          } else {
            throw new IllegalArgumentException(
                "Cannot ship "
                    + path
                    + " in "
                    + Names.quote(each.getKey())
                    + ": it is a broken link or a special file. Remove it.");
          }
        }
      }
    }
    FileProgress meter = new FileProgress("Reading the files to ship", total);
    for (Map.Entry<String, Path> each : found.entrySet()) {
      Path path = each.getValue();
      String digest = Disk.copy(path, OutputStream.nullOutputStream(), meter);
      files.add(
          new BundleFile(each.getKey(), BundleFile.Layer.DATA, path, digest, Files.size(path)));
    }
    return locations;
  }

  /**
   * What differs when trials run on a cluster.
   *
   * @param declared the metrics that Katib's Experiment names; none in a pool
   */
  public record Cluster(Platform platform, List<String> declared) {}
}
