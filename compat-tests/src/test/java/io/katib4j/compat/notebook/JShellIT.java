package io.katib4j.compat.notebook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.KatibClient;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Lambdas typed in JShell, in both of its ways to execute. */
@Tag("full")
class JShellIT {
  @TempDir Path folder;

  @Test
  void onThisJdk() throws Exception {
    assertTuned(Command.THIS_JDK, "jdi:hostname(127.0.0.1)");
  }

  @Tag("rig")
  @ParameterizedTest
  @CsvSource({"25,local", "25,jdi:hostname(127.0.0.1)"})
  void onANewerJdk(String jdk, String execution) throws Exception {
    assertTuned(Checkout.jdk(jdk), execution);
  }

  @Test
  void anUnknownKernelIsNamed() throws Exception {
    byte[] bytes =
        Files.readAllBytes(
            Checkout.TEST_CLASSES.resolve(Typed.class.getName().replace('.', '/') + ".class"));
    // Renamed in place, so that no class path has it.
    byte[] renamed = new String(bytes, ISO_8859_1).replace("$Typed", "$Other").getBytes(ISO_8859_1);
    Class<?> type =
        new ClassLoader(getClass().getClassLoader()) {
          Class<?> define() {
            return defineClass(null, renamed, 0, renamed.length);
          }
        }.define();
    Objective objective = (Objective) type.getConstructor().newInstance();

    try (KatibClient katib = KatibClient.local(folder)) {
      assertThatThrownBy(() -> katib.tune(Rig.spec("unknown", 1).build(), objective))
          .hasMessageContainingAll("JShell and the JJava kernel", "inProcess()");
    }
  }

  private void assertTuned(Path jdk, String execution) throws Exception {
    Path script =
        Files.writeString(
            folder.resolve("tune.jsh"), Checkout.resource("notebook/tune.jsh") + "/exit\n");
    Command run =
        Command.of(
                jdk.resolve("bin/jshell"),
                "-J-Djava.util.prefs.userRoot=" + folder,
                "--execution",
                execution,
                "--class-path",
                Command.join(Checkout.TUNE_PATH),
                script)
            .in(folder)
            .succeed();

    assertThat(run.out())
        .as(run.err())
        .contains(
            "first=0.5 second=5.0 as shell-2",
            "the notebook variable \"unused\", a java.lang.Thread",
            "Create it inside the objective");
  }

  public static final class Typed implements Objective {
    @Override
    public void run(Trial trial) {}
  }
}
