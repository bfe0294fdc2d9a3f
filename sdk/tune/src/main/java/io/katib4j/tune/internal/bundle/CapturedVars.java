package io.katib4j.tune.internal.bundle;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.Frame;
import org.objectweb.asm.tree.analysis.SourceInterpreter;
import org.objectweb.asm.tree.analysis.SourceValue;

/** Kotlin and Scala keep a captured {@code var} in a box, of which each trial gets a copy. */
final class CapturedVars {
  private CapturedVars() {}

  static boolean isBox(Class<?> type) {
    return type.getName()
        .matches("kotlin\\.jvm\\.internal\\.Ref\\$\\w+|scala\\.runtime\\.(?!Lazy)\\w+Ref");
  }

  /** Returns the names of the vars that a trial's code assigns and does not declare. */
  static Set<String> assigned(Set<Class<?>> shipped, Set<MethodNode> methods) {
    List<String> boxes =
        shipped.stream().filter(CapturedVars::isBox).map(Type::getInternalName).toList();
    Set<String> names = new TreeSet<>();
    if (!boxes.isEmpty()) {
      methods.stream().flatMap(method -> assignedIn(method, boxes)).forEach(names::add);
      methods.stream().flatMap(method -> declaredIn(method, boxes)).forEach(names::remove);
    }
    return names;
  }

  private static Stream<String> assignedIn(MethodNode method, List<String> boxes) {
    List<AbstractInsnNode> writes =
        Arrays.stream(method.instructions.toArray())
            .filter(
                each ->
                    each.getOpcode() == Opcodes.PUTFIELD
                        && boxes.contains(((FieldInsnNode) each).owner))
            .toList();
    if (writes.isEmpty()) {
      return Stream.empty();
    }
    Frame<SourceValue>[] frames = frames(method);
    return writes.stream()
        .flatMap(write -> Stream.ofNullable(frames[method.instructions.indexOf(write)]))
        .flatMap(frame -> frame.getStack(frame.getStackSize() - 2).insns.stream())
        .flatMap(load -> loaded(method, load))
        .map(Captures::sourceName);
  }

  /** Returns the name of the field or parameter that an instruction loads. */
  private static Stream<String> loaded(MethodNode method, AbstractInsnNode load) {
    if (load instanceof FieldInsnNode field) {
      return Stream.of(field.name);
    }
    return Stream.ofNullable(method.localVariables)
        .flatMap(List::stream)
        .filter(
            variable ->
                load instanceof VarInsnNode use
                    && variable.index == use.var
                    && variable.index < parameterSlots(method))
        .map(variable -> variable.name);
  }

  private static Stream<String> declaredIn(MethodNode method, List<String> boxes) {
    return Stream.ofNullable(method.localVariables)
        .flatMap(List::stream)
        .filter(
            variable ->
                variable.index >= parameterSlots(method)
                    && boxes.contains(Type.getType(variable.desc).getInternalName()))
        .map(variable -> Captures.sourceName(variable.name));
  }

  private static int parameterSlots(MethodNode method) {
    return (Type.getArgumentsAndReturnSizes(method.desc) >> 2)
        - ((method.access & Opcodes.ACC_STATIC) == 0 ? 0 : 1);
  }

  private static Frame<SourceValue>[] frames(MethodNode method) {
    SourceInterpreter loads =
        new SourceInterpreter(Opcodes.ASM9) {
          @Override
          public SourceValue copyOperation(AbstractInsnNode instruction, SourceValue value) {
            // A value that is only moved about on the stack keeps its source.
            return instruction instanceof VarInsnNode
                ? super.copyOperation(instruction, value)
                : value;
          }
        };
    try {
      return new Analyzer<>(loads).analyze("java/lang/Object", method);
    } catch (AnalyzerException e) {
      throw new IllegalArgumentException(
          "Cannot ship the objective: the bytecode of " + method.name + " is not valid: " + e, e);
    }
  }
}
