package io.katib4j.tune.internal.bundle;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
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
}
