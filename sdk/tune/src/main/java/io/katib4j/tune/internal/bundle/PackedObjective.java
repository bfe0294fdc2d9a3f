package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.katib4j.Objective;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.ShippedObjective;
import io.katib4j.tune.internal.spec.Resources;
import java.io.File;
import java.io.IOException;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/** A serialized objective, with the static state and the loose classes that it needs. */
final class PackedObjective {
  private final Objective objective;
  private final ClassFiles classes;
  private final ReachableCode code;
  private final StaticState state;
  private final Language language;
  private final JvmSettings settings;
  private Serializer serializer = new Serializer();
  private byte[] bytes = new byte[0];
  private List<Object> holders = List.of();

  private PackedObjective(
      Objective objective, ClassFiles classes, Resources resources, boolean remote) {
    this.objective = objective;
    this.classes = classes;
    this.code = new ReachableCode(classes);
    this.language = Language.of(code.node(internalName(Captures.anchor(objective))));
    this.state = new StaticState(code, classes, language);
    this.settings = new JvmSettings(code, resources, remote);
  }

  /**
   * Serializes the objective; then the variables its code reads; and so on until nothing is new.
   */
  static PackedObjective pack(
      Objective objective, ClassFiles classes, Resources resources, boolean remote) {
    PackedObjective packed = new PackedObjective(objective, classes, resources, remote);
    do {
      packed.serialize();
      packed.code.addInitializers();
    } while (packed.state.watch());
    packed.refuseWhatCannotLoad();
    packed.refuseWhatWouldBeLost();
    return packed;
  }

  /** Adds the static fields that hold something else here than they would in a trial. */
  void addChangedStatics(CleanJvm clean) throws IOException {
    state.compare(
        question -> {
          serialize();
          return clean.ask(question, bytes, ownClasses());
        });
    if (!state.shipped.last.isEmpty()) {
      serialize();
      refuseWhatCannotLoad();
    }
    state.tell();
  }

  private void refuseWhatWouldBeLost() {
    Set<String> vars = CapturedVars.assigned(serializer.instantiated, code.methods());
    if (!vars.isEmpty()) {
      throw new IllegalArgumentException(
          "Cannot ship the objective: it assigns the captured var "
              + vars.stream().map(Names::quote).collect(joining(" and "))
              + ". Each trial would change a copy, which neither this program nor other trials see."
              + " Declare it inside the objective, and report what you need with"
              + " trial.reportMetric(name, value).");
    }
    settings.requireProperties(serializer.paths, language);
  }

  private void refuseWhatCannotLoad() {
    if (LambdaCycles.remain(holders, bytes, classes)) {
      throw new IllegalArgumentException(
          "Cannot ship the objective: a lambda is kept in the fields of objects that it captures,"
              + " and Java cannot read that back. Return the lambda from a method instead of"
              + " keeping it in a field.");
    }
    List<String> initializing = initializing();
    if (!initializing.isEmpty()) {
      String type = initializing.get(0);
      if (requireNonNull(code.node(type)).interfaces.contains("scala/App")) {
        throw new IllegalArgumentException(
            "Cannot ship the objective: in Scala 3 the body of an App is its initializer, so each"
                + " trial would run the whole program again. Replace \"extends App\" with \"def"
                + " main(args: Array[String]): Unit\", or use @main.");
      }
      throw new IllegalArgumentException(
          "Cannot ship the objective: tune() was called while "
              + type.replace('/', '.')
              + " was being initialized, so each trial would call it again. Call tune() from a main"
              + " method.");
    }
    OpenOutputs outputs = new OpenOutputs(code, classes);
    code.started.forEach(outputs::checkInitializer);
  }

  /** Returns the classes that a trial starts, and whose static initializer is calling tune. */
  private List<String> initializing() {
    return Arrays.stream(new Throwable().getStackTrace())
        .filter(frame -> frame.getMethodName().equals("<clinit>"))
        .map(frame -> frame.getClassName().replace('.', '/'))
        .filter(type -> code.started.contains(type) && !ClassFiles.isSnippet(type))
        .toList();
  }

  byte[] bytes() {
    return bytes;
  }

  /**
   * Returns, as entries of a jar, the classes that exist only in this JVM's memory, and those with
   * a final field to set.
   */
  Map<String, Jars.Content> ownClasses() {
    Deque<String> waiting = new ArrayDeque<>();
    for (Class<?> type : serializer.classes) {
      String name = internalName(type);
      if (type.getClassLoader() != null
          && type.getClassLoader() != ClassLoader.getPlatformClassLoader()
          && !classes.isBundled(name)) {
        if (classes.loose(name) == null) {
          throw new IllegalArgumentException(
              "Cannot ship the objective: the bytecode of "
                  + type.getName()
                  + " is in no jar, and its class loader, "
                  + type.getClassLoader().getClass().getName()
                  + ", does not give it out. Katib4j knows JShell and the JJava kernel. Use one of"
                  + " those, put the class in a jar, or use KatibClient.inProcess().");
        }
        waiting.add(name);
      }
    }
    Map<String, Jars.Content> entries = new HashMap<>();
    Set<String> seen = new HashSet<>(waiting);
    Remapper noter =
        new Remapper(org.objectweb.asm.Opcodes.ASM9) {
          @Override
          public String map(String name) {
            if (seen.add(name)) {
              waiting.add(name);
            }
            return name;
          }
        };
    for (String name = waiting.poll(); name != null; name = waiting.poll()) {
      byte[] bytecode = classes.loose(name);
      if (bytecode != null) {
        entries.put(name + ".class", Jars.bytes(bytecode));
        ClassFiles.reader(bytecode).accept(new ClassRemapper(new ClassWriter(0), noter), 0);
      }
    }
    for (Field field : state.finals) {
      Class<?> type = field.getDeclaringClass();
      byte[] bytecode = requireNonNull(classes.users(internalName(type)));
      entries.put(
          internalName(type) + ".class",
          Jars.bytes(Statics.settable(type, bytecode, state.finals)));
    }
    return entries;
  }

  /** Returns a warning for each path of this machine's that the objective seems to hold. */
  List<String> localPaths() {
    return Stream.concat(serializer.paths.stream(), code.strings.stream())
        .distinct()
        .filter(PackedObjective::isLocalPath)
        .limit(5)
        .map(
            path ->
                "The objective holds the local path "
                    + Names.quote(path)
                    + ", which a pod may not have. Ship it with"
                    + " file(name, path), and open trial.file(name).")
        .toList();
  }

  private void serialize() {
    serializer = new Serializer();
    try {
      bytes = serializer.serialize(shipped(List.of()));
      serializer.singletons.forEach(state::send);
      holders = LambdaCycles.holders(serializer.lambdas);
      if (!holders.isEmpty() || !serializer.singletons.isEmpty()) {
        bytes = new Serializer().serialize(shipped(holders));
      }
    } catch (IOException e) {
      throw blame(e);
    }
    Set<String> capturing = new HashSet<>();
    for (SerializedLambda lambda : serializer.lambdas) {
      capturing.add(lambda.getCapturingClass());
      code.addLambda(lambda);
    }
    // A lambda names its capturing class in the stream, though no instance of it travels.
    serializer.classes.stream()
        .filter(
            type ->
                !capturing.contains(internalName(type)) || serializer.instantiated.contains(type))
        .forEach(type -> code.addInstance(internalName(type)));
  }

  private ShippedObjective shipped(List<Object> first) {
    return new ShippedObjective(settings.defaults(), first, objective, state.shipped);
  }

  /** Finds the value that the whole could not be serialized for. */
  private IllegalArgumentException blame(IOException whole) {
    Map<String, @Nullable Object> suspects = Captures.of(objective, code);
    state.shipped.first.forEach(
        (key, value) ->
            suspects.put(
                "the notebook variable " + Names.quote(key.substring(key.indexOf('#') + 1)),
                value));
    for (Map.Entry<String, @Nullable Object> suspect : suspects.entrySet()) {
      try {
        new Serializer().serialize(suspect.getValue());
      } catch (IOException e) {
        if (suspect.getKey().equals(Captures.RETURN)) {
          return new IllegalArgumentException(
              "Cannot ship the objective: its \"return\" would leave the method around it, which"
                  + " does not run in a trial. Move its body to a def, and return from that.",
              e);
        }
        return refusal(
            suspect.getKey()
                + ", a "
                + requireNonNull(suspect.getValue()).getClass().getTypeName()
                + ",",
            suspect.getValue(),
            e);
      }
    }
    return refusal("what it captures", null, whole);
  }

  private IllegalArgumentException refusal(String what, @Nullable Object value, IOException cause) {
    String why =
        what.startsWith(Captures.THIS) && !(cause instanceof Serializer.TooLarge)
            ? Unshippable.because(cause, language.dropThis)
            : Unshippable.why(value, cause, code, language);
    return new IllegalArgumentException("Cannot ship the objective: " + what + " " + why, cause);
  }

  private static boolean isLocalPath(String text) {
    boolean pathLike =
        text.matches(".*[\\w][/\\\\.][\\w].*") && !text.matches("/(dev|proc|sys|bin|usr)/.*");
    return pathLike && new File(text).exists();
  }

  private static String internalName(Class<?> type) {
    return type.getName().replace('.', '/');
  }
}
