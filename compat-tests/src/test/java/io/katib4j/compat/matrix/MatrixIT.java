package io.katib4j.compat.matrix;

import static io.katib4j.compat.support.Checkout.concat;
import static io.katib4j.compat.support.Command.THIS_JDK;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.FatJars;
import io.katib4j.probe.CoreProbe;
import io.katib4j.probe.IsolatedProbe;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The cases of matrix.txt that need only a JDK and Maven. */
@Tag("full")
@Execution(ExecutionMode.CONCURRENT)
class MatrixIT {
  /** Without slf4j-api, of which a class path has one version: the user's, if they have one. */
  private static final List<Path> OURS = List.of(Checkout.TUNE, Checkout.CORE, Checkout.PROTO);

  private static final Table TABLE = new Table("mvn verify -Pfull");

  @TempDir static Path folder;
  private static Probes probes;

  @BeforeAll
  static void start() throws Exception {
    probes = new Probes(folder);
  }

  @AfterAll
  static void stop() throws IOException {
    probes.close();
    TABLE.write();
  }

  @TestFactory
  List<DynamicTest> matrix() throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    for (Case each : Case.of("spark")) {
      tests.add(TABLE.row("Example", "Spark ML " + each.name(), () -> Spark.check(each, folder)));
    }
    for (Case each : Case.of("grpc")) {
      String name = "grpc-java " + each.name() + ", protoc " + each.words().get(0);
      tests.add(
          TABLE.row(
              "Server",
              name,
              () ->
                  probes.checkServer(
                      Command.java("-cp", Command.join(each.classPath()), "UserGrpc"))));
    }
    for (Case each : Case.of("grpc")) {
      tests.add(
          TABLE.row(
              "Class path",
              "grpc-java " + each.name() + ", with its own calls",
              () -> beside(each.classPath(), "UserGrpc", false)));
    }
    for (Case each : Case.of("library")) {
      // katib4j-tune holds no protobuf and no Netty.
      boolean tune = !each.name().matches("(protobuf|netty).*");
      tests.add(
          TABLE.row(
              "Class path",
              each.name().replace('-', ' '),
              () -> beside(each.classPath(), each.words().get(0), tune)));
    }
    tests.add(TABLE.row("Class path", "DL4J 1.0.0-M2.1", MatrixIT::besideDl4j));
    tests.add(
        TABLE.row(
            "Class path",
            "`io.grpc` and `io.netty` properties that would break ours",
            MatrixIT::hostileProperties));
    tests.add(TABLE.row("Packaging", "module path", MatrixIT::modulePath));
    tests.add(
        TABLE.row(
            "Packaging",
            "fat jar with service files overwritten",
            () -> fatJar("overwritten", name -> true)));
    tests.add(
        TABLE.row(
            "Packaging",
            "fat jar with service files dropped",
            () -> fatJar("dropped", name -> !name.startsWith("META-INF/services/"))));
    for (Case each : Case.of("boot")) {
      tests.add(
          TABLE.row("Packaging", "Spring Boot " + each.name() + " jar", () -> springBoot(each)));
    }
    tests.add(
        TABLE.row("Packaging", "two isolated class loaders, no thread left", MatrixIT::isolated));
    tests.add(
        TABLE.row(
            "Control",
            "not relocated, it fails to link beside the oldest grpc-java",
            MatrixIT::control));
    return tests;
  }

  private static void beside(List<Path> users, String userClass, boolean tune) throws Exception {
    String property = "-Duser.class=" + userClass;
    List<Path> slf4j = List.of(Checkout.SLF4J);
    Command after =
        tune
            ? probes.checkTune(
                THIS_JDK, property, Probes.onPath(concat(users, OURS, slf4j), TuneProbe.class))
            : probes.check(
                THIS_JDK, property, Probes.onPath(concat(users, OURS, slf4j), CoreProbe.class));
    Command before =
        probes.check(
            THIS_JDK, property, Probes.onPath(concat(OURS, users, slf4j), CoreProbe.class));
    for (Command probe : List.of(after, before)) {
      assertThat(probe.out().lines()).filteredOn(("used " + userClass)::equals).hasSize(2);
      // The user's own Netty starts SLF4J, which then says that it has no provider.
      boolean netty = userClass.matches("UserGrpc|io\\.netty\\..*");
      assertThat(probe.err().lines())
          .filteredOn(line -> !(netty && line.startsWith("SLF4J")))
          .isEmpty();
    }
  }

  private static void besideDl4j() throws Exception {
    List<Path> dl4j =
        Checkout.examplesPath().stream().filter(jar -> !Checkout.TUNE_PATH.contains(jar)).toList();
    probes.checkDl4j(THIS_JDK, concat(dl4j, Checkout.TUNE_PATH));
    probes.checkDl4j(THIS_JDK, concat(Checkout.TUNE_PATH, dl4j));
  }

  private static void hostileProperties() throws Exception {
    List<String> properties =
        Stream.of("io.netty", "io.grpc.netty.shaded.io.netty")
            .flatMap(
                prefix ->
                    Stream.of(
                        "-D" + prefix + ".handler.ssl.noOpenSsl=x",
                        "-D" + prefix + ".allocator.pageSize=1",
                        "-D" + prefix + ".leakDetection.samplingInterval=0"))
            .toList();
    assertThat(
            probes
                .check(
                    THIS_JDK,
                    properties,
                    "-Dio.grpc.netty.useCustomAllocator=x",
                    Probes.onPath(Checkout.CORE_PATH, CoreProbe.class))
                .err())
        .isEmpty();
  }

  private static void modulePath() throws Exception {
    Path module = Files.createDirectories(folder.resolve("module"));
    Path info =
        Files.writeString(
            folder.resolve("module-info.java"),
            "module app { requires io.katib4j.tune; requires java.logging; requires org.slf4j;"
                + " requires java.net.http; requires java.naming; }");
    String path = Command.join(Checkout.TUNE_PATH);
    Path sources = Checkout.ROOT.resolve("compat-tests/src");
    Command.of(
            THIS_JDK.resolve("bin/javac"),
            "-p",
            path,
            "-d",
            module,
            info,
            sources.resolve("main/java/io/katib4j/probe/CoreProbe.java"),
            sources.resolve("test/java/io/katib4j/compat/matrix/TuneProbe.java"))
        .succeed();
    assertRanLocally(
        probes.checkTune(
            THIS_JDK,
            "-p",
            path + File.pathSeparator + module,
            "-m",
            "app/" + TuneProbe.class.getName(),
            "local"));
  }

  private static void fatJar(String name, Predicate<String> keep) throws Exception {
    Path jar =
        FatJars.pack(
            folder.resolve(name + ".jar"),
            concat(Case.of("grpc").get(0).classPath(), Checkout.TUNE_PATH, Probes.PROBES),
            keep);
    assertRanLocally(probes.checkTune(THIS_JDK, "-cp", jar, TuneProbe.class.getName(), "local"));
  }

  private static void springBoot(Case boot) throws Exception {
    Path root = folder.resolve("boot-" + boot.name());
    Path libraries = Files.createDirectories(root.resolve("BOOT-INF/lib"));
    for (Path jar : Checkout.TUNE_PATH) {
      Files.copy(jar, libraries.resolve(jar.getFileName()));
    }
    Path jarTool = THIS_JDK.resolve("bin/jar");
    Command.of(
            jarTool,
            "xf",
            FatJars.pack(folder.resolve(boot.name() + "-app.jar"), Probes.PROBES, name -> true))
        .in(Files.createDirectories(root.resolve("BOOT-INF/classes")))
        .succeed();
    Command.of(jarTool, "xf", boot.classPath().get(1)).in(root).succeed();
    Path manifest =
        Files.writeString(
            root.resolve("META-INF/MANIFEST.MF"),
            "Main-Class: org.springframework.boot.loader.launch.JarLauncher\nStart-Class: "
                + TuneProbe.class.getName()
                + "\n");
    Path jar = folder.resolve("boot-" + boot.name() + ".jar");
    Command.of(jarTool, "c0fm", jar, manifest, "-C", root, ".").succeed();
    assertRanLocally(probes.checkTune(THIS_JDK, "-jar", jar, "local"));
  }

  private static void isolated() throws Exception {
    Command probe =
        probes.check(
            THIS_JDK,
            "-cp",
            Probes.CLASSES,
            IsolatedProbe.class.getName(),
            concat(Checkout.CORE_PATH, List.of(Probes.CLASSES)));
    assertThat(probe.out()).contains("threads left: []");
  }

  private static void control() throws Exception {
    List<Case> versions = Case.of("grpc");
    Path unrelocated = Checkout.ROOT.resolve("proto/target/classes");
    List<Path> client =
        concat(
            List.of(Checkout.CORE, unrelocated, Checkout.SLF4J),
            versions.get(versions.size() - 1).classPath());
    probes.check(THIS_JDK, "-Dunrelocated=true", Probes.onPath(client, CoreProbe.class));
    Command clash =
        probes
            .jvm(
                THIS_JDK,
                probes.server.port(),
                "control",
                Probes.onPath(concat(versions.get(0).classPath(), client), CoreProbe.class))
            .env("KATIB4J_FLUSH_TIMEOUT", "3")
            .run();
    assertThat(clash.status()).isNotZero();
    assertThat(clash.err())
        .containsPattern("NoClassDefFoundError|NoSuchMethodError|IllegalAccessError|VerifyError");
  }

  private static void assertRanLocally(Command probe) throws IOException {
    assertThat(probe.out()).contains("best 1.0");
    assertThat(probe.err()).isEmpty();
  }
}
