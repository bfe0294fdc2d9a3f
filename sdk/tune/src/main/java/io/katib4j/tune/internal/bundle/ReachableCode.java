package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.SerializedLambda;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * The part of the user's code that an objective can run, and the static fields and strings in it.
 * It follows methods and not classes, since the method that calls {@code tune} shares a class with
 * the lambda and uses much that must not travel.
 */
final class ReachableCode {
  final Set<StaticField> read = new LinkedHashSet<>();
  final Set<String> strings = new LinkedHashSet<>();

  final List<MethodInsnNode> calls = new ArrayList<>();

  /** The classes whose static initializers a trial may run. */
  final Set<String> started = new LinkedHashSet<>();

  private final ClassFiles classes;
  private final Set<StaticField> explained = new HashSet<>();
  private final Map<String, Optional<ClassNode>> nodes = new HashMap<>();
  private final Set<MethodNode> visited = new HashSet<>();
  private final Deque<MethodNode> waiting = new ArrayDeque<>();

  ReachableCode(ClassFiles classes) {
    this.classes = classes;
  }

  /** A static field of one of the user's classes. */
  record StaticField(String owner, String name, boolean constant) {
    String label() {
      return ClassFiles.isSnippet(owner)
          ? name
          : owner.substring(owner.lastIndexOf('/') + 1).replaceAll("\\$$", "") + "." + name;
    }

    boolean is(AbstractInsnNode instruction) {
      return instruction instanceof FieldInsnNode use
          && use.owner.equals(owner)
          && use.name.equals(name);
    }
  }

  void addLambda(SerializedLambda lambda) {
    reach(lambda.getImplClass(), lambda.getImplMethodName(), lambda.getImplMethodSignature());
    drain();
  }

  /** Adds a class that has instances, any of whose methods may be called. */
  void addInstance(String owner) {
    reachInstance(owner);
    drain();
  }

  Set<MethodNode> methods() {
    return visited;
  }

  boolean runs(MethodNode method) {
    return visited.contains(method);
  }

  /**
   * Returns the calls that a trial may make, with all those in its classes' static initializers.
   */
  Stream<MethodInsnNode> callsWithInitializers() {
    return Stream.concat(
        calls.stream(),
        started.stream()
            .flatMap(name -> Instructions.initializers(requireNonNull(node(name))).stream())
            .flatMap(List::stream)
            .filter(MethodInsnNode.class::isInstance)
            .map(MethodInsnNode.class::cast));
  }

  /** Follows how each field that is read gets its first value, such as a lambda or a property. */
  void addInitializers() {
    while (!explained.containsAll(read)) {
      for (StaticField field : List.copyOf(read)) {
        // Making a Kotlin or Scala object does not make all of its methods reachable.
        if (explained.add(field) && !isObject(field)) {
          Instructions.initializers(requireNonNull(node(field.owner()))).stream()
              .filter(part -> part.stream().anyMatch(field::is))
              .flatMap(List::stream)
              .filter(each -> each.getOpcode() != Opcodes.PUTSTATIC)
              .forEach(this::follow);
          drain();
        }
      }
    }
  }

  boolean isObject(StaticField field) {
    return field.name().matches("INSTANCE|MODULE\\$|Companion")
        && Language.of(node(field.owner())) != Language.JAVA;
  }

  @Nullable ClassNode node(@Nullable String name) {
    if (name == null) {
      return null;
    }
    return nodes
        .computeIfAbsent(
            name, key -> Optional.ofNullable(classes.users(key)).map(ReachableCode::parse))
        .orElse(null);
  }

  private static ClassNode parse(byte[] bytes) {
    ClassNode node = new ClassNode();
    ClassFiles.reader(bytes).accept(node, 0);
    return node;
  }

  private void reach(String owner, String name, String descriptor) {
    if (name.equals("<init>")) {
      reachInstance(owner);
    }
    for (ClassNode type = node(owner); type != null; type = node(type.superName)) {
      reachInitializer(type);
      type.methods.stream()
          .filter(method -> method.name.equals(name) && method.desc.equals(descriptor))
          .forEach(this::visit);
    }
  }

  private void reachInstance(@Nullable String owner) {
    ClassNode type = node(owner);
    if (type != null) {
      reachInitializer(type);
      type.methods.stream()
          .filter(method -> (method.access & (Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC)) == 0)
          .forEach(this::visit);
      reachInstance(type.superName);
      type.interfaces.forEach(this::reachInstance);
    }
  }

  /** A snippet's static initializers run again in the trial, and may read notebook variables. */
  private void reachInitializer(ClassNode type) {
    if (started.add(type.name)) {
      // A constant may be reached by its name or as a captured value, and has fields of its own.
      type.fields.stream()
          .filter(field -> (field.access & Opcodes.ACC_ENUM) != 0)
          .forEach(field -> read.add(new StaticField(type.name, field.name, true)));
    }
    if (ClassFiles.isSnippet(type.name)) {
      type.methods.stream().filter(method -> method.name.equals("<clinit>")).forEach(this::visit);
    }
  }

  private void visit(MethodNode method) {
    if (visited.add(method)) {
      waiting.add(method);
    }
  }

  private void drain() {
    for (MethodNode method = waiting.poll(); method != null; method = waiting.poll()) {
      method.instructions.forEach(this::follow);
    }
  }

  private void follow(AbstractInsnNode instruction) {
    if (instruction instanceof MethodInsnNode call) {
      calls.add(call);
      reach(call.owner, call.name, call.desc);
    } else if (instruction instanceof InvokeDynamicInsnNode dynamic) {
      for (Object argument : dynamic.bsmArgs) {
        if (argument instanceof Handle handle) {
          calls.add(
              new MethodInsnNode(
                  Opcodes.INVOKESTATIC, handle.getOwner(), handle.getName(), handle.getDesc()));
          reach(handle.getOwner(), handle.getName(), handle.getDesc());
        } else if (argument instanceof String recipe && recipe.matches("[\\w.-]+\\.\\x01")) {
          // The start of a name that is put together, as in "app." + key.
          strings.add(recipe.substring(0, recipe.length() - 1));
        }
      }
    } else if (instruction instanceof LdcInsnNode constant && constant.cst instanceof String text) {
      strings.add(text);
    } else if (instruction instanceof FieldInsnNode use
        && (use.getOpcode() == Opcodes.GETSTATIC || use.getOpcode() == Opcodes.PUTSTATIC)) {
      reachField(node(use.owner), use);
    }
  }

  private void reachField(@Nullable ClassNode type, FieldInsnNode use) {
    if (type == null) {
      return;
    }
    reachInitializer(type);
    for (FieldNode field : type.fields) {
      if (field.name.equals(use.name)) {
        if (use.getOpcode() == Opcodes.GETSTATIC && (field.access & Opcodes.ACC_SYNTHETIC) == 0) {
          read.add(new StaticField(type.name, field.name, (field.access & Opcodes.ACC_FINAL) != 0));
        }
        return;
      }
    }
    reachField(node(type.superName), use);
    type.interfaces.forEach(name -> reachField(node(name), use));
  }
}
