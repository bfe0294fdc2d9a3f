package io.katib4j.tune.internal.bundle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.Objective;
import io.katib4j.tune.internal.spec.Resources;
import java.io.ByteArrayInputStream;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import kotlin.Metadata;
import kotlin.jvm.internal.Ref;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The shapes that Kotlin and Scala compile to, written in Java. LanguagesIT has the real ones. */
class LanguagesTest {
  @Metadata
  static final class Adam implements Serializable {
    private static final long serialVersionUID = 1L;
    static final Adam INSTANCE = new Adam();

    private Adam() {}
  }

  @Metadata
  static final class Settings {
    static final Settings INSTANCE = new Settings();

    private Settings() {}
  }

  /** A class whose companion has a val called INSTANCE. */
  @Metadata
  static final class Token implements Serializable {
    private static final long serialVersionUID = 1L;
    static final Token INSTANCE = new Token();

    @SuppressWarnings("VariableNameSameAsType") // As Kotlin names it.
    static final Factory Factory = new Factory();

    private Token() {}

    @Metadata
    static final class Factory implements Serializable {
      private static final long serialVersionUID = 1L;

      private Factory() {}
    }
  }

  @Test
  void anObjectOrACompanionIsItselfInATrial() throws Exception {
    assertThat(copy(Adam.INSTANCE)).isSameAs(Adam.INSTANCE);
    assertThat(copy(Token.Factory)).isSameAs(Token.Factory);
    assertThat(copy(new Token())).isInstanceOf(Token.class).isNotSameAs(Token.INSTANCE);
  }

  @Test
  void nobodyIsToldToCreateAnObject() {
    Settings settings = Settings.INSTANCE;
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pack(trial -> trial.reportMetric("loss", settings.hashCode())))
        .withMessageContaining("Use the object by its name");
  }

  @Test
  void onlyACapturedVarThatIsAssignedIsRefused() {
    Ref.IntRef read = new Ref.IntRef();
    Ref.IntRef direct = new Ref.IntRef();
    Ref.DoubleRef nested = new Ref.DoubleRef();
    Objective objective =
        trial -> {
          Ref.IntRef own = new Ref.IntRef();
          own.element = 1;
          direct.element += read.element;
          trial.parameters().forEach((name, value) -> own.element += read.element);
          trial.parameters().forEach((name, value) -> nested.element = own.element);
        };
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pack(objective))
        .withMessageContainingAll("captured var \"direct\" and \"nested\". ", "trial.reportMetric");
  }

  @Test
  void aVarIsRefusedForItsValue() {
    Ref.ObjectRef<Thread> worker = new Ref.ObjectRef<>();
    worker.element = new Thread(() -> {});
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pack(trial -> trial.reportMetric(worker.element.getName(), 1)))
        .withMessageContaining("the variable \"worker\", a java.lang.Thread,");
  }

  @Test
  void aScalaReturnIsExplained() {
    Object nonLocalReturnKey1 = new Object();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pack(trial -> trial.reportMetric(nonLocalReturnKey1.toString(), 1)))
        .withMessageContaining("Move its body to a def");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          $data          | the variable "data"
          data$1$2       | the variable "data"
          $data$delegate | the variable "data"
          data$lzy1$1    | the variable "data"
          this$0         | its enclosing object, "this"
          $this          | its enclosing object, "this"
          $this_with     | the receiver "this@with"
          <this>         | the receiver of its method reference
          eta$0$1        | the receiver of its method reference
          $1$$1          | the receiver of its method reference
          """)
  void aCaptureIsCalledWhatTheSourceCallsIt(String compiled, String description) {
    assertThat(Captures.describe(compiled)).isEqualTo(description);
  }

  private static Object copy(Object value) throws Exception {
    try (ObjectInputStream in =
        new ObjectInputStream(new ByteArrayInputStream(new Serializer().serialize(value)))) {
      return in.readObject();
    }
  }

  private static void pack(Objective objective) throws Exception {
    try (ClassFiles classes = new ClassFiles(List.of(), LanguagesTest.class)) {
      PackedObjective.pack(
          objective, classes, new Resources(null, null, Map.of(), List.of()), false);
    }
  }
}
