package io.katib4j.tune.internal.bundle;

import static java.util.stream.Collectors.joining;

import io.katib4j.internal.Names;
import io.katib4j.internal.trial.ShippedObjective;
import io.katib4j.tune.internal.spec.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;

/**
 * The system properties, locale and time zone of a trial. Properties may hold secrets, so their
 * values are neither shipped nor shown.
 */
final class JvmSettings {
  static final List<String> OPTION_VARIABLES =
      List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

  private static final Pattern READS =
      Pattern.compile(
          "java/lang/(System\\.getPropert(y|ies)|Integer\\.getInteger|Long\\.getLong|Boolean\\.getBoolean)\\(.*|scala/(sys/package\\$\\.props|util/Properties\\$\\.prop\\w+)\\(.*");
  private static final Pattern WRITES = Pattern.compile("java/lang/System\\.setProperty\\(.*");

  /** What every JVM sets for itself. */
  private static final Pattern STANDARD =
      Pattern.compile(
          "(java|sun|jdk)\\..*|os\\.(name|arch|version)|user\\.(dir|home|name|language|country|variant|script|timezone)|(file|path|line)\\.separator|(file|native|stdin|stdout|stderr)\\.encoding");

  private final ReachableCode code;
  private final Set<String> variables;
  private final List<String> passed;

  JvmSettings(ReachableCode code, Resources resources, boolean remote) {
    this.code = code;
    this.variables = resources.env().keySet();
    this.passed = new ArrayList<>(resources.jvmOptions());
    for (String variable : OPTION_VARIABLES) {
      String options =
          resources.env().getOrDefault(variable, remote ? null : System.getenv(variable));
      if (options != null) {
        passed.addAll(List.of(options.replaceAll("[\"']", "").split("\\s+", -1)));
      }
    }
  }

  /** Returns this JVM's locale and time zone, but for one that the spec sets. */
  ShippedObjective.Defaults defaults() {
    return new ShippedObjective.Defaults(
        !isPassed("user.language") && !isPassed("user.country") && !variables.contains("LC_ALL"),
        !isPassed("user.timezone") && !variables.contains("TZ"));
  }

  /** Refuses if a trial would miss a property, given the strings that the objective captures. */
  void requireProperties(Set<String> captured, Language language) {
    Set<String> keys = propertiesRead(captured);
    if (!keys.isEmpty()) {
      throw new IllegalArgumentException(
          "Cannot ship the objective: it reads the system "
              + (keys.size() == 1 ? "property " : "properties ")
              + keys.stream().map(Names::quote).collect(joining(", "))
              + ", which a trial would not have, since a property may hold a secret. Add to the"
              + " spec: .jvmOptions("
              + keys.stream().map(language::passProperty).collect(joining(", "))
              + "). Options are stored for all to read, so pass a secret with env(...) instead, and"
              + " read it with System.getenv.");
    }
  }

  private Set<String> propertiesRead(Set<String> captured) {
    Set<String> present = System.getProperties().stringPropertyNames();
    Set<String> keys = new TreeSet<>();
    boolean computed = false;
    for (MethodInsnNode call : code.calls) {
      if (matches(READS, call)) {
        String key = key(call);
        if (key == null) {
          computed = true;
        } else {
          keys.add(key);
        }
      }
    }
    if (computed) {
      // The name reaches the call some other way: any string at hand may be it, or its prefix.
      keys.addAll(code.strings);
      keys.addAll(captured);
      List<String> prefixes = keys.stream().filter(text -> text.matches("\\w[\\w.-]*\\.")).toList();
      present.stream()
          .filter(key -> prefixes.stream().anyMatch(key::startsWith))
          .forEach(keys::add);
    }
    keys.retainAll(present);
    code.callsWithInitializers()
        .filter(call -> matches(WRITES, call))
        .map(JvmSettings::key)
        .filter(Objects::nonNull)
        .forEach(keys::remove);
    keys.removeIf(key -> STANDARD.matcher(key).matches() || isPassed(key));
    return keys;
  }

  /** Returns a call's first argument, if it is a literal and a second one is a plain value. */
  private static @Nullable String key(MethodInsnNode call) {
    int count = Type.getArgumentTypes(call.desc).length;
    AbstractInsnNode argument = Instructions.before(call);
    if (count == 2 && argument != null) {
      boolean plain =
          (argument.getOpcode() >= Opcodes.ACONST_NULL && argument.getOpcode() <= Opcodes.ALOAD)
              || argument.getOpcode() == Opcodes.GETSTATIC;
      argument = plain ? Instructions.before(argument) : null;
    }
    return count > 0
            && argument != null
            && !(argument.getNext() instanceof LabelNode label
                && label.getNext() instanceof FrameNode)
            && argument instanceof LdcInsnNode load
            && load.cst instanceof String key
        ? key
        : null;
  }

  private boolean isPassed(String key) {
    return passed.stream().anyMatch(option -> (option + "=").startsWith("-D" + key + "="));
  }

  private static boolean matches(Pattern methods, MethodInsnNode call) {
    return methods.matcher(call.owner + "." + call.name + call.desc).matches();
  }
}
