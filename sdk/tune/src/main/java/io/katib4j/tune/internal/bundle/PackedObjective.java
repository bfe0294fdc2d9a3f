package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNull;

import io.katib4j.Objective;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.ShippedObjective;
import io.katib4j.tune.internal.spec.Resources;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.lang.invoke.SerializedLambda;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/** A serialized objective, with the notebook variables and the loose classes that it needs. */
final class PackedObjective {
  private final Objective objective;
  private final ClassFiles classes;
  private final ReachableCode code;
  private final StaticState state;
  private final Language language;
  private final Map<String, @Nullable Object> statics = new TreeMap<>();
  private Serializer serializer = new Serializer();
  private byte[] bytes = new byte[0];
  private List<Object> holders = List.of();

  private PackedObjective(Objective objective, ClassFiles classes) {
    this.objective = objective;
    this.classes = classes;
    this.code = new ReachableCode(classes);
    this.state = new StaticState(code, classes);
    this.language = Language.of(code.node(internalName(Captures.anchor(objective))));
  }

  /**
   * Serializes the objective; then the variables its code reads; and so on until nothing is new.
   */
  static PackedObjective pack(Objective objective, ClassFiles classes) {
    PackedObjective packed = new PackedObjective(objective, classes);
    do {
      packed.serialize();
    } while (packed.addScriptVariables());
    packed.code.addInitializers();
    packed.refuseWhatCannotLoad();
    return packed;
  }

  private void refuseWhatCannotLoad() {
    if (LambdaCycles.remain(holders, bytes, classes)) {
      throw new IllegalArgumentException(
          "Cannot ship the objective: a lambda is kept in the fields of objects that it captures,"
              + " and Java cannot read that back. Return the lambda from a method instead of"
              + " keeping it in a field.");
    }
    for (String type : initializing()) {
      if (requireNonNull(code.node(type)).interfaces.contains("scala/App")) {
        throw new IllegalArgumentException(
            "Cannot ship the objective: in Scala 3 the body of an App is its initializer, so each"
                + " trial would run the whole program again. Replace \"extends App\" with \"def"
                + " main(args: Array[String]): Unit\", or use @main.");
      }
    }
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

  /** Returns the classes that exist only in this JVM's memory, as entries of a jar. */
  Map<String, Jars.Content> looseClasses() {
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
    return entries;
  }

  /** Returns what the objective relies on that a trial will not have. */
  List<String> warnings(Resources resources, boolean remote) {
    List<String> warnings = new ArrayList<>();
    for (ReachableCode.StaticField field : code.read) {
      if (statics.containsKey(key(field)) || field.owner().endsWith("$Cancel$")) {
        continue;
      }
      if (state.isAppField(field)) {
        warnings.add(
            "The objective reads "
                + field.label()
                + ", which is null in a trial: the body of an App does not run there, and the value"
                + " cannot be serialized. Create it inside the objective, or make it a lazy val.");
      } else if (state.differs(field)) {
        warnings.add(
            "The objective reads the mutable static "
                + field.label()
                + ". Its present value does not travel: each trial starts from the field's"
                + " initializer. "
                + language.copyToLocal);
      }
    }
    for (String name : CapturedVars.assigned(serializer.instantiated, code.methods())) {
      warnings.add(
          "The objective assigns the captured var "
              + Names.quote(name)
              + ". Each trial changes a copy, which neither this program nor other trials see."
              + " Declare it inside the objective, and report what you need as a metric.");
    }
    for (Class<?> type : serializer.strangers) {
      warnings.add(
          "The objective captures the object "
              + type.getName()
              + ", which inherits state. A trial gets a copy, which == and when do not take for"
              + " that object. Declare it as a data object.");
    }
    for (String type : initializing()) {
      warnings.add(
          "tune() was called while "
              + type.replace('/', '.')
              + " was being initialized, and each trial initializes it again. Call tune() from a"
              + " main method.");
    }
    warnings.addAll(new JvmSettings(code, resources, remote).warnings(serializer.paths, language));
    if (remote) {
      Stream.concat(serializer.paths.stream(), code.strings.stream())
          .distinct()
          .filter(PackedObjective::isLocalPath)
          .limit(5)
          .forEach(
              path ->
                  warnings.add(
                      "The objective holds the local path "
                          + Names.quote(path)
                          + ", which a pod may not have. Ship it with"
                          + " file(name, path), and open trial.file(name)."));
    }
    return warnings;
  }

  private void serialize() {
    serializer = new Serializer();
    try {
      bytes = serializer.serialize(new ShippedObjective(List.of(), objective, statics));
      holders = LambdaCycles.holders(serializer.lambdas);
      if (!holders.isEmpty()) {
        bytes = new Serializer().serialize(new ShippedObjective(holders, objective, statics));
      }
    } catch (IOException e) {
      throw blame(e);
    }
    Set<String> capturing = new HashSet<>();
    for (SerializedLambda lambda : serializer.lambdas) {
      capturing.add(lambda.getCapturingClass());
      code.addMethod(
          lambda.getImplClass(), lambda.getImplMethodName(), lambda.getImplMethodSignature());
    }
    // A lambda names its capturing class in the stream, though no instance of it travels.
    serializer.classes.stream()
        .filter(
            type ->
                !capturing.contains(internalName(type)) || serializer.instantiated.contains(type))
        .forEach(type -> code.addInstance(internalName(type)));
  }

  /** Adds the variables of a notebook or a Scala App, which are static only by compilation. */
  private boolean addScriptVariables() {
    int before = statics.size();
    for (ReachableCode.StaticField field : code.read) {
      // JDK 25's JShell adds a class for cancelling a snippet, whose state is this JVM's alone.
      if (ClassFiles.isSnippet(field.owner())
          && !field.constant()
          && !field.owner().endsWith("$Cancel$")) {
        statics.put(key(field), value(field));
      } else if (!field.constant()
          && !statics.containsKey(key(field))
          && state.isAppField(field)
          && canSerialize(value(field))) {
        statics.put(key(field), value(field));
      }
    }
    return statics.size() > before;
  }

  private static boolean canSerialize(@Nullable Object value) {
    try {
      new Serializer().serialize(value);
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Finds the value that the whole could not be serialized for. */
  private IllegalArgumentException blame(IOException whole) {
    Map<String, @Nullable Object> suspects = Captures.of(objective, code);
    statics.forEach(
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
    String why;
    if (cause instanceof Serializer.TooLarge) {
      why =
          "is too large: the limit is "
              + (Serializer.MAX_BYTES >> 20)
              + " MiB. Save it to a file, ship that with"
              + " file(name, path), and load it from trial.file(name).";
    } else if (value instanceof Path) {
      why =
          "is not serializable, and a trial may not have that path. Ship it with file(name, path),"
              + " and open trial.file(name).";
    } else {
      String fix = language.shipObject;
      if (what.startsWith(Captures.THIS)) {
        fix = language.dropThis;
      } else if (value != null
          && !(value instanceof Serializable)
          && KotlinObject.of(value.getClass()).isPresent()) {
        fix =
            "Use the object by its name inside a lambda, or declare it with \":"
                + " java.io.Serializable\".";
      } else if (String.valueOf(cause.getMessage()).contains("$$Lambda")) {
        fix = language.shipLambda;
      } else if (code.node(String.valueOf(cause.getMessage()).replace('.', '/')) == null) {
        // A library's class, which the user cannot change.
        fix = "Create it inside the objective, from values that are serializable.";
      }
      why = "is not serializable (" + cause.getMessage() + "). " + fix;
    }
    return new IllegalArgumentException("Cannot ship the objective: " + what + " " + why, cause);
  }

  private @Nullable Object value(ReachableCode.StaticField field) {
    try {
      return state.value(field);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException(
          "Cannot ship the objective: cannot read " + field.label() + ": " + e, e);
    }
  }

  private static boolean isLocalPath(String text) {
    boolean pathLike =
        text.matches(".*[\\w][/\\\\.][\\w].*") && !text.matches("/(dev|proc|sys|bin|usr)/.*");
    return pathLike && new File(text).exists();
  }

  private static String key(ReachableCode.StaticField field) {
    return field.owner().replace('/', '.') + "#" + field.name();
  }

  private static String internalName(Class<?> type) {
    return type.getName().replace('.', '/');
  }
}
