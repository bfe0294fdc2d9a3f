package io.katib4j.tune.internal.bundle;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;

/** Small questions about a method's bytecode. */
final class Instructions {
  private Instructions() {}

  /** Returns the instruction before this one, without labels and line numbers. */
  static @Nullable AbstractInsnNode before(@Nullable AbstractInsnNode instruction) {
    AbstractInsnNode each = instruction == null ? null : instruction.getPrevious();
    while (each != null && each.getOpcode() < 0) {
      each = each.getPrevious();
    }
    return each;
  }

  /** Returns the number or string that an instruction pushes, or null if it pushes no constant. */
  static @Nullable Object constant(@Nullable AbstractInsnNode instruction) {
    int opcode = instruction == null ? Opcodes.NOP : instruction.getOpcode();
    if (instruction instanceof LdcInsnNode load) {
      return load.cst instanceof Number || load.cst instanceof String ? load.cst : null;
    } else if (instruction instanceof IntInsnNode push && opcode != Opcodes.NEWARRAY) {
      return push.operand;
    } else if (opcode >= Opcodes.ICONST_M1 && opcode <= Opcodes.DCONST_1) {
      int zero =
          IntStream.of(Opcodes.DCONST_0, Opcodes.FCONST_0, Opcodes.LCONST_0)
              .filter(first -> opcode >= first)
              .findFirst()
              .orElse(Opcodes.ICONST_0);
      return opcode - zero;
    }
    return null;
  }

  /** Returns a class's static initializer, cut after each assignment of a static field. */
  static List<List<AbstractInsnNode>> initializers(ClassNode type) {
    List<List<AbstractInsnNode>> parts = new ArrayList<>();
    List<AbstractInsnNode> part = new ArrayList<>();
    for (MethodNode method : type.methods) {
      if (method.name.equals("<clinit>")) {
        for (AbstractInsnNode each : method.instructions) {
          part.add(each);
          if (each.getOpcode() == Opcodes.PUTSTATIC) {
            parts.add(part);
            part = new ArrayList<>();
          }
        }
      }
    }
    parts.add(part);
    return parts;
  }

  /** Returns what follows an instruction on its source line. */
  static List<AbstractInsnNode> restOfLine(AbstractInsnNode instruction) {
    List<AbstractInsnNode> rest = new ArrayList<>();
    for (AbstractInsnNode each = instruction.getNext();
        each != null && !(each instanceof LineNumberNode) && each.getOpcode() != Opcodes.POP;
        each = each.getNext()) {
      rest.add(each);
    }
    return rest;
  }
}
