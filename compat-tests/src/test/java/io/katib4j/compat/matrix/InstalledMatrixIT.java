package io.katib4j.compat.matrix;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.RealDbManager;
import io.katib4j.compat.support.Rows;
import io.katib4j.probe.CoreProbe;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The cases of matrix.txt that need what compat-tests/tools/install installs. */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class InstalledMatrixIT {
  private static final Table TABLE = new Table("compat-tests/cluster/run");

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
    Path stubs = Checkout.TEST_CLASSES.resolve("matrix/serve_stubs.py");
    for (Case each : Case.of("python")) {
      tests.add(
          TABLE.row(
              "Server",
              "Python stubs of kubeflow-katib " + each.name(),
              () ->
                  probes.checkServer(
                      Command.of(Checkout.tool("stubs-" + each.name() + "/bin/python"), stubs))));
    }
    for (Case each : Case.of("katib")) {
      String engine = each.words().get(0);
      tests.add(
          TABLE.row(
              "Server",
              "Katib " + each.name() + " on " + (engine.equals("mysql") ? "MariaDB" : "PostgreSQL"),
              () -> katib(each.name(), engine)));
    }
    for (Case each : Case.of("jdk")) {
      boolean tune = Integer.parseInt(each.name()) >= 17;
      tests.add(
          TABLE.row(
              "JDK",
              each.name()
                  + (tune ? ": core, DL4J and tune" : ": core and DL4J")
                  + ", no warning from us",
              () -> jdk(Checkout.jdk(each.name()), tune)));
    }
    return tests;
  }

  private static void katib(String version, String engine) throws Exception {
    try (RealDbManager katib = new RealDbManager(version, engine)) {
      probes
          .jvm(
              Command.THIS_JDK,
              katib.port(),
              "t",
              Probes.onPath(Checkout.CORE_PATH, CoreProbe.class))
          .succeed();
      assertThat(Rows.values(katib.port(), "t", "loss")).containsExactly("0.31", "0.1");
    }
  }

  private static void jdk(Path jdk, boolean tune) throws Exception {
    Command probe =
        tune
            ? probes.checkTune(jdk, Probes.onPath(Checkout.TUNE_PATH, TuneProbe.class), "local")
            : probes.check(jdk, Probes.onPath(Checkout.CORE_PATH, CoreProbe.class));
    assertThat(probe.err()).isEmpty();
    probes.checkDl4j(jdk, Checkout.examplesPath());
  }
}
