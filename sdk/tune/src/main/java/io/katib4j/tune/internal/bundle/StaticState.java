package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.bundle.ReachableCode.StaticField;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Judges whether a static field, or the state of a Kotlin or Scala object, holds something here
 * that it will not hold in a fresh JVM. It reads bytecode, as running the initializers again could
 * do anything.
 */
final class StaticState {
  private static final Pattern MUTATOR =
      Pattern.compile(
          "(add|put|set|remove|clear|append|update|compute|merge|replace|offer|push|load|fill|arraycopy|increment|decrement|getAnd|with)([A-Z].*)?|.*\\$eq");
  private static final Pattern CONTAINER =
      Pattern.compile(
          "\\[.*|L(java/util/(concurrent/(atomic/)?)?\\w*(Map|List|Set|Collection|Queue|Deque|Properties|Atomic\\w+)|java/lang/StringBu\\w+|scala/collection/mutable/.*);");

  /** Scala's own bookkeeping for lazy vals. */
  private static final Pattern LAZY = Pattern.compile("bitmap\\$.*|.*\\$lzy\\d+");

  private final ReachableCode code;
  private final ClassFiles classes;

  StaticState(ReachableCode code, ClassFiles classes) {
    this.code = code;
    this.classes = classes;
  }

  /** Returns whether the field is set by the body of a Scala 2 App, which only its main runs. */
  boolean isAppField(StaticField field) {
    return owner(field).methods.stream()
        .anyMatch(method -> method.name.startsWith("delayedEndpoint$") && writes(method, field));
  }

  boolean differs(StaticField field) {
    try {
      return (!field.constant() && isReassigned(field)) || isFilled(field);
    } catch (ReflectiveOperationException | LinkageError | InaccessibleObjectException e) {
      // The class does not start here, so this JVM has no state of it to lose.
      return false;
    }
  }

  @Nullable Object value(StaticField field) throws ReflectiveOperationException {
    Field declared = classes.load(field.owner()).getDeclaredField(field.name());
    return Captures.read(declared, null);
  }

  private boolean isReassigned(StaticField field) throws ReflectiveOperationException {
    if (LAZY.matcher(field.name()).matches()) {
      return false;
    }
    boolean assigned =
        outside(field)
            .anyMatch(
                each ->
                    each instanceof MethodInsnNode call
                        ? isSetter(call, field)
                        : each.getOpcode() == Opcodes.PUTSTATIC && field.is(each));
    List<AbstractInsnNode> initializers =
        Instructions.initializers(owner(field)).stream()
            .flatMap(List::stream)
            .filter(each -> each.getOpcode() == Opcodes.PUTSTATIC && field.is(each))
            .toList();
    if (!assigned && code.written.contains(field)) {
      return false;
    }
    if (initializers.isEmpty()) {
      return !isZero(value(field));
    }
    AbstractInsnNode put = initializers.get(0);
    // A frame before the assignment means that branches meet there, each with its own value.
    boolean plain = initializers.size() == 1 && !(put.getPrevious() instanceof FrameNode);
    Object initial = plain ? Instructions.constant(Instructions.before(put)) : null;
    if (initial != null) {
      return !isSame(initial, value(field));
    }
    // Option parsers and injectors assign an annotated field by reflection.
    return assigned || declaration(field).visibleAnnotations != null;
  }

  /** Returns whether other code changes what the field refers to. */
  private boolean isFilled(StaticField field) throws ReflectiveOperationException {
    String descriptor = declaration(field).desc;
    boolean container = CONTAINER.matcher(descriptor).matches();
    ClassNode type =
        descriptor.startsWith("L") ? code.node(Type.getType(descriptor).getInternalName()) : null;
    boolean bean =
        type != null
            && type.fields.stream()
                .anyMatch(
                    each ->
                        (each.access & Opcodes.ACC_STATIC) == 0
                            && !LAZY.matcher(each.name).matches());
    if (!container && !bean) {
      return false;
    }
    // In Java, a collection that its own class uses elsewhere may be filled through an alias.
    boolean shared =
        container
            && field.constant()
            && descriptor.startsWith("Ljava/util/")
            && Language.of(owner(field)) == Language.JAVA
            && code.isUsedElsewhere(field)
            && code.isReadDirectly(field);
    if (!shared
        && outside(field)
            .noneMatch(
                each -> (field.is(each) || isGetter(each, field)) && mutates(each, descriptor))) {
      return false;
    }
    // Reading a field initializes its class, so this comes last.
    Object value = value(field);
    return value != null
        && !value.getClass().getName().matches(".*(Immutable|Unmodifiable|Empty|Singleton).*");
  }

  private static boolean mutates(AbstractInsnNode access, String descriptor) {
    if (access.getOpcode() == Opcodes.PUTSTATIC) {
      return false;
    }
    boolean array = descriptor.startsWith("[");
    for (AbstractInsnNode each : Instructions.restOfLine(access)) {
      int opcode = each.getOpcode();
      if (array && opcode >= Opcodes.IASTORE && opcode <= Opcodes.SASTORE) {
        // Varargs are stored in an array of objects, too.
        return opcode != Opcodes.AASTORE || descriptor.matches("\\[[\\[L].*");
      }
      if (each instanceof FieldInsnNode use
          && opcode == Opcodes.PUTFIELD
          && descriptor.equals("L" + use.owner + ";")) {
        return true;
      }
      if (each instanceof MethodInsnNode call
          && MUTATOR.matcher(call.name).matches()
          && (array
              ? call.owner.matches("java/(util/Arrays|lang/System)")
              : descriptor.equals("L" + call.owner + ";")
                  || call.owner.matches(
                      "java/util/(Map|List|Set|Collection)|scala/collection/mutable/.*"))) {
        return true;
      }
    }
    return false;
  }

  /** Returns the instructions that may use the field and that a trial does not run. */
  private Stream<AbstractInsnNode> outside(StaticField field) {
    return classes.mentioning(field.owner()).stream()
        .flatMap(name -> Stream.ofNullable(code.node(name)))
        .flatMap(
            type ->
                type.methods.stream()
                    .filter(
                        method ->
                            !code.runs(method)
                                && !(type.name.equals(field.owner())
                                    && method.name.equals("<clinit>"))
                                && !(isNear(type.name, field) && isSetterName(method.name, field))))
        .flatMap(method -> Arrays.stream(method.instructions.toArray()));
  }

  private boolean isSetter(MethodInsnNode call, StaticField field) {
    return isNear(call.owner, field)
        && (isSetterName(call.name, field)
            || (!call.desc.startsWith("()")
                && called(call, field).anyMatch(method -> writes(method, field))));
  }

  private boolean isGetter(AbstractInsnNode instruction, StaticField field) {
    return instruction instanceof MethodInsnNode call
        && isNear(call.owner, field)
        && (call.name.equalsIgnoreCase("get" + field.name())
            || (call.desc.equals("()" + declaration(field).desc)
                && called(call, field)
                    .flatMap(method -> Arrays.stream(method.instructions.toArray()))
                    .anyMatch(field::is)));
  }

  private Stream<MethodNode> called(MethodInsnNode call, StaticField field) {
    return owner(field).methods.stream()
        .filter(method -> method.name.equals(call.name) && method.desc.equals(call.desc));
  }

  /** Kotlin and Scala write a setter for every var, whether or not anything calls it. */
  private static boolean isSetterName(String method, StaticField field) {
    return Stream.of(
            "set" + field.name(), field.name() + "_$eq", "access$set" + field.name() + "$cp")
        .anyMatch(method::equalsIgnoreCase);
  }

  /** Returns whether a class is the field's own, its Kotlin companion or its Scala forwarder. */
  private static boolean isNear(String type, StaticField field) {
    return type.equals(field.owner())
        || type.startsWith(field.owner() + "$")
        || field.owner().equals(type + "$");
  }

  private static boolean writes(MethodNode method, StaticField field) {
    return Arrays.stream(method.instructions.toArray())
        .anyMatch(each -> each.getOpcode() == Opcodes.PUTSTATIC && field.is(each));
  }

  private static boolean isZero(@Nullable Object value) {
    return value == null || isSame(0, value);
  }

  private static boolean isSame(Object initial, @Nullable Object value) {
    if (!(initial instanceof Number number)) {
      return initial.equals(value);
    }
    if (value instanceof Boolean flag) {
      return flag == (number.intValue() != 0);
    }
    if (value instanceof Character letter) {
      return letter == number.intValue();
    }
    return value instanceof Number present
        && present.longValue() == number.longValue()
        && Double.compare(present.doubleValue(), number.doubleValue()) == 0;
  }

  private ClassNode owner(StaticField field) {
    return requireNonNull(code.node(field.owner()));
  }

  private FieldNode declaration(StaticField field) {
    return owner(field).fields.stream()
        .filter(each -> each.name.equals(field.name()))
        .findFirst()
        .orElseThrow();
  }
}
