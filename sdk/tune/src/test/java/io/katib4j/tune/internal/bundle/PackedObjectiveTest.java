package io.katib4j.tune.internal.bundle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.katib4j.Objective;
import io.katib4j.tune.internal.spec.Resources;
import java.io.ByteArrayInputStream;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.DoubleSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.objectweb.asm.tree.ClassNode;

@Isolated
class PackedObjectiveTest {
  private static final String KEY = "travel.epochs";

  static final class Config {
    static final int EPOCHS = Integer.getInteger(KEY, 1);
    static int untouched = 7;

    static int option(String name) {
      return Integer.getInteger("travel." + name, 1);
    }
  }

  static final class Holder implements Serializable {
    private static final long serialVersionUID = 1L;
    double floor = 3;
    Objective objective = trial -> trial.reportMetric("loss", floor);
  }

  /** Is Serializable, as every Scala 3 object is, but no instance of it travels. */
  static final class Program implements Serializable {
    private static final long serialVersionUID = 1L;

    static Objective objective() {
      return trial -> trial.reportMetric("loss", 1);
    }

    int unrelated() {
      return Integer.getInteger(KEY, 1);
    }
  }

  static final class Eager {
    static final String REFUSAL =
        catchThrowable(() -> pack(trial -> trial.reportMetric("loss", 1))).getMessage();
  }

  @AfterEach
  void clearProperty() {
    System.clearProperty(KEY);
  }

  @Test
  void aPropertyThatIsReadIsRefusedWithoutItsValueUnlessItIsPassed() throws Exception {
    String captured = String.join(".", "travel", "epochs");
    for (Objective objective :
        List.<Objective>of(
            trial -> trial.reportMetric("loss", Integer.getInteger(KEY, 1)),
            trial -> trial.reportMetric("loss", Config.EPOCHS),
            Objective.scored(trial -> Config.EPOCHS),
            trial -> trial.reportMetric("loss", Config.option("epochs")),
            trial -> trial.reportMetric("loss", System.getProperty(captured).length()))) {
      System.clearProperty(KEY);
      assertAccepted(objective);
      System.setProperty(KEY, "4711");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> pack(objective))
          .withMessageContaining(
              ".jvmOptions(\"-Dtravel.epochs=\" + System.getProperty(\"travel.epochs\"))")
          .withMessageNotContaining("4711");
      assertAccepted(objective, "-D" + KEY + "=4711");
    }
  }

  @Test
  void whatAScoredObjectiveCannotShipIsNamed() {
    Thread worker = Thread.currentThread();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pack(Objective.scored(trial -> worker.getPriority())))
        .withMessageContaining("the variable \"worker\", a java.lang.Thread");
  }

  @Test
  void propertiesThatATrialHasOrNeverReadsAreAccepted() {
    System.setProperty(KEY, "9");
    assertAccepted(
        trial ->
            trial.reportMetric(KEY, System.getProperty("user.home").length() + Config.untouched));
    assertAccepted(
        trial -> {
          System.setProperty(KEY, "2");
          trial.reportMetric("loss", Integer.getInteger(KEY, 1));
        });
  }

  @Test
  void onlyTheLambdaOfASerializableClassIsFollowed() {
    System.setProperty(KEY, "9");
    assertThat(new Program().unrelated()).isEqualTo(9);
    assertAccepted(Program.objective());
  }

  @Test
  void tuningFromAnInitializerThatATrialRunsIsRefused() {
    assertThat(Eager.REFUSAL).contains("Eager was being initialized", "main method");
  }

  @Test
  void aLambdaInAFieldOfWhatItCapturesCanBeReadBack() throws Exception {
    Objective inner = new Holder().objective;
    for (Objective objective : List.<Objective>of(inner, trial -> inner.run(trial))) {
      assertThat(shipped(objective, "objective")).isInstanceOf(Objective.class);
    }
  }

  @Test
  void aCycleThatNoOrderResolvesIsRefused() {
    Holder first = new Holder();
    Holder second = new Holder();
    first.objective = trial -> trial.reportMetric("loss", first.floor + second.floor);
    second.objective = first.objective;
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pack(first.objective))
        .withMessageContaining("Return the lambda from a method");
  }

  @Test
  void adviceIsInTheLanguageOfTheSource() {
    ClassNode type = new ClassNode();
    type.sourceFile = "Main.kt";
    assertThat(Language.of(type).shipLambda).contains("@JvmSerializableLambda");
    type.sourceFile = "Main.scala";
    assertThat(Language.of(type).passProperty("a")).isEqualTo("\"-Da=\" + sys.props(\"a\")");
    DoubleSupplier plain = () -> 1;
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pack(trial -> trial.reportMetric("loss", plain.getAsDouble())))
        .withMessageContainingAll("\"plain\"", "interface that extends Serializable");
  }

  private static void assertAccepted(Objective objective, String... options) {
    assertThatNoException().isThrownBy(() -> pack(objective, options));
  }

  private static byte[] pack(Objective objective, String... options) throws Exception {
    try (ClassFiles classes = new ClassFiles(List.of(), PackedObjectiveTest.class)) {
      return PackedObjective.pack(
              objective, classes, new Resources(null, null, Map.of(), List.of(options)), false)
          .bytes();
    }
  }

  private static Object shipped(Objective objective, String field) throws Exception {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(pack(objective)))) {
      Object read = in.readObject();
      return Objects.requireNonNull(Captures.read(read.getClass().getDeclaredField(field), read));
    }
  }
}
