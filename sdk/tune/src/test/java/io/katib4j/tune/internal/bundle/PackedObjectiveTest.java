package io.katib4j.tune.internal.bundle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.Objective;
import io.katib4j.tune.internal.spec.Resources;
import java.io.ByteArrayInputStream;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TimeZone;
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
    static final double[] WEIGHTS = {1, 2};
    static final double[] TABLE = {1, 2};
    static final Map<String, Integer> SIZES = new HashMap<>();
    static final Bean BEAN = new Bean();
    static final DoubleSupplier SCALED = () -> Config.scale;
    static double scale = 1;
    static int untouched = 7;
    static int counter = 0;
    static List<Integer> layers = List.of(1);
    static List<Integer> defaults = List.of(1);
    static String cache = "";

    static String cached() {
      if (cache.isEmpty()) {
        cache = "loaded";
      }
      return cache;
    }

    static int option(String name) {
      return Integer.getInteger("travel." + name, 1);
    }
  }

  static final class Bean {
    double rate = 1;
  }

  static final class Holder implements Serializable {
    private static final long serialVersionUID = 1L;
    double floor = 3;
    Objective objective = trial -> trial.reportMetric("loss", floor);
  }

  /** Is Serializable, as every Scala 3 object is, but no instance of it travels. */
  static final class Program implements Serializable {
    private static final long serialVersionUID = 1L;
    static int rounds = 1;

    void configure() {
      rounds = 2;
    }

    static Objective objective() {
      return trial -> trial.reportMetric("loss", rounds);
    }

    int unrelated() {
      return Integer.getInteger(KEY, 1);
    }
  }

  /** Has the shape that Scala 2 gives an App. */
  static final class App {
    static double target;
    static Object worker = "";

    static void delayedEndpoint$App$1() {
      target = 0.3;
      worker = new Object();
    }
  }

  @AfterEach
  void clearProperty() {
    System.clearProperty(KEY);
  }

  @Test
  void aPropertyThatIsReadIsNamedWithoutItsValueUnlessItIsPassed() throws Exception {
    String captured = String.join(".", "travel", "epochs");
    for (Objective objective :
        List.<Objective>of(
            trial -> trial.reportMetric("loss", Integer.getInteger(KEY, 1)),
            trial -> trial.reportMetric("loss", Config.EPOCHS),
            Objective.scored(trial -> Config.EPOCHS),
            trial -> trial.reportMetric("loss", Config.option("epochs")),
            trial -> trial.reportMetric("loss", System.getProperty(captured).length()))) {
      System.clearProperty(KEY);
      assertThat(warnings(objective)).isEmpty();
      System.setProperty(KEY, "4711");
      assertThat(warnings(objective))
          .singleElement()
          .asString()
          .contains(KEY, "jvmOptions")
          .doesNotContain("4711");
      assertThat(warnings(objective, "-D" + KEY + "=4711")).isEmpty();
    }
  }

  @Test
  void whatAScoredObjectiveCannotShipIsNamed() {
    Thread worker = Thread.currentThread();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> warnings(Objective.scored(trial -> worker.getPriority())))
        .withMessageContaining("the variable \"worker\", a java.lang.Thread");
  }

  @Test
  void propertiesThatATrialHasOrNeverReadsAreQuiet() throws Exception {
    System.setProperty(KEY, "9");
    assertThat(
            warnings(
                trial ->
                    trial.reportMetric(
                        KEY, System.getProperty("user.home").length() + Config.untouched)))
        .isEmpty();
    assertThat(
            warnings(
                trial -> {
                  System.setProperty(KEY, "2");
                  trial.reportMetric("loss", Integer.getInteger(KEY, 1));
                }))
        .isEmpty();
  }

  @Test
  void staticStateThatWasChangedIsNamed() throws Exception {
    Config.WEIGHTS[0] = 5;
    Config.SIZES.put("a", 1);
    Config.BEAN.rate = 2;
    Config.scale = 2;
    Config.counter = 5;
    Config.layers = List.of(2);
    assertThat(
            warnings(
                trial -> {
                  Config.counter++;
                  trial.reportMetric(
                      "loss",
                      Config.WEIGHTS[0]
                          + Config.SIZES.size()
                          + Config.BEAN.rate
                          + Config.SCALED.getAsDouble()
                          + Config.layers.size());
                }))
        .hasSize(6)
        .asString()
        .contains("WEIGHTS", "SIZES", "BEAN", "Config.scale", "Config.counter", "Config.layers");
  }

  @Test
  void onlyTheLambdaOfASerializableClassIsFollowed() throws Exception {
    System.setProperty(KEY, "9");
    Program program = new Program();
    program.configure();
    assertThat(program.unrelated()).isEqualTo(9);
    assertThat(warnings(Program.objective())).singleElement().asString().contains("Program.rounds");
  }

  @Test
  void staticStateThatATrialRebuildsIsQuiet() throws Exception {
    assertThat(Config.cached() + Config.TABLE[0] + Config.defaults).isEqualTo("loaded1.0[1]");
    assertThat(
            warnings(
                trial ->
                    trial.reportMetric(
                        Config.cached(),
                        Config.untouched + Config.TABLE[0] + Config.defaults.size())))
        .isEmpty();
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
        .isThrownBy(() -> warnings(first.objective))
        .withMessageContaining("Return the lambda from a method");
  }

  @Test
  void theFieldsOfAScalaAppTravelOrAreNamed() throws Exception {
    App.delayedEndpoint$App$1();
    Objective objective = trial -> trial.reportMetric(App.worker.toString(), App.target);
    assertThat(shipped(objective, "statics"))
        .isEqualTo(Map.of(App.class.getName() + "#target", 0.3));
    assertThat(warnings(objective)).singleElement().asString().contains("App.worker", "lazy val");
  }

  @Test
  void aChangedLocaleOrZoneIsNamedIfItIsUsed() throws Exception {
    Objective objective =
        trial -> trial.reportMetric(Locale.getDefault() + "" + ZoneId.systemDefault(), 1);
    Locale locale = Locale.getDefault();
    TimeZone zone = TimeZone.getDefault();
    try {
      Locale.setDefault(Locale.forLanguageTag("fo"));
      TimeZone.setDefault(TimeZone.getTimeZone("Pacific/Chatham"));
      assertThat(warnings(objective))
          .hasSize(2)
          .asString()
          .contains("-Duser.language=fo", "-Duser.timezone=Pacific/Chatham");
      assertThat(warnings(objective, "-Duser.language=fo", "-Duser.timezone=UTC")).isEmpty();
      assertThat(warnings(trial -> trial.reportMetric("loss", 1))).isEmpty();
    } finally {
      Locale.setDefault(locale);
      TimeZone.setDefault(zone);
    }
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
        .isThrownBy(() -> warnings(trial -> trial.reportMetric("loss", plain.getAsDouble())))
        .withMessageContainingAll("\"plain\"", "interface that extends Serializable");
  }

  private static List<String> warnings(Objective objective, String... options) throws Exception {
    try (ClassFiles classes = new ClassFiles(List.of(), PackedObjectiveTest.class)) {
      return PackedObjective.pack(objective, classes)
          .warnings(new Resources(null, null, Map.of(), List.of(options)), false);
    }
  }

  private static Object shipped(Objective objective, String field) throws Exception {
    try (ClassFiles classes = new ClassFiles(List.of(), PackedObjectiveTest.class);
        ObjectInputStream in =
            new ObjectInputStream(
                new ByteArrayInputStream(PackedObjective.pack(objective, classes).bytes()))) {
      Object read = in.readObject();
      return Objects.requireNonNull(Captures.read(read.getClass().getDeclaredField(field), read));
    }
  }
}
