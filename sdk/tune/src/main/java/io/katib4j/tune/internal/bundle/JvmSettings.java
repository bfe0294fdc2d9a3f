package io.katib4j.tune.internal.bundle;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.Resources;
import java.lang.management.ManagementFactory;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Warns of the system properties, locale and time zone that an objective reads and a trial will not
 * have. Properties may hold secrets, so their values are neither shipped nor shown.
 */
final class JvmSettings {
  private static final Pattern READS =
      Pattern.compile(
          "java/lang/(System\\.getPropert(y|ies)|Integer\\.getInteger|Long\\.getLong|Boolean\\.getBoolean)\\(.*|scala/(sys/package\\$\\.props|util/Properties\\$\\.prop\\w+)\\(.*");
  private static final Pattern WRITES = Pattern.compile("java/lang/System\\.setProperty\\(.*");
  private static final Pattern LOCALE =
      Pattern.compile(
          "java/util/Locale\\.getDefault.*|java/text/(NumberFormat\\.get\\w*Instance\\(\\)|DecimalFormat\\.<init>\\((Ljava/lang/String;)?\\)).*|java/lang/String\\.(to(Upper|Lower)Case\\(\\)|format\\(Ljava/lang/String;|formatted).*");
  private static final Pattern ZONE =
      Pattern.compile(
          "java/(time/ZoneId\\.systemDefault|time/Clock\\.systemDefaultZone|util/TimeZone\\.getDefault|util/Calendar\\.getInstance\\(\\)).*");
  private static final Pattern LOCAL_TIME =
      Pattern.compile(
          "java/(time/(Local|Zoned|Offset)\\w+\\.now\\(\\)|text/SimpleDateFormat\\.<init>).*");

  /** What every JVM sets for itself. */
  private static final Pattern STANDARD =
      Pattern.compile(
          "(java|sun|jdk)\\..*|os\\.(name|arch|version)|user\\.(dir|home|name|language|country|variant|script|timezone)|(file|path|line)\\.separator|(file|native|stdin|stdout|stderr)\\.encoding");

  private final ReachableCode code;
  private final boolean remote;
  private final List<String> passed;

  JvmSettings(ReachableCode code, Resources resources, boolean remote) {
    this.code = code;
    this.remote = remote;
    this.passed = new ArrayList<>(resources.jvmOptions());
    for (String variable : List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")) {
      String options =
          resources.env().getOrDefault(variable, remote ? null : System.getenv(variable));
      if (options != null) {
        passed.addAll(List.of(options.replaceAll("[\"']", "").split("\\s+", -1)));
      }
    }
  }

  /** Returns the warnings, given the strings that the objective captures. */
  List<String> warnings(Set<String> captured, Language language) {
    List<String> warnings = new ArrayList<>();
    for (String key : propertiesRead(captured)) {
      warnings.add(
          "The objective reads the system property "
              + Names.quote(key)
              + ", which is set here but not in a trial: properties do not travel, as they may hold"
              + " secrets. Pass it with jvmOptions("
              + language.passProperty(key)
              + "), unless it is a secret: the spec is stored.");
    }
    if (calls(LOCALE) && !isPassed("user.language") && !sets("Locale") && isLocaleChanged()) {
      warnings.add(
          "The objective uses the default locale, which this program changed and a trial will not"
              + " have. Name the Locale in the call, or add jvmOptions(\"-Duser.language="
              + Locale.getDefault().getLanguage()
              + "\", \"-Duser.country="
              + Locale.getDefault().getCountry()
              + "\").");
    }
    TimeZone zone = TimeZone.getDefault();
    boolean changed =
        isOption("user.timezone") || !zone.getID().equals(System.getProperty("user.timezone"));
    boolean lost = remote ? !zone.toZoneId().normalized().equals(ZoneOffset.UTC) : changed;
    if (lost
        && (calls(ZONE) || (changed && calls(LOCAL_TIME)))
        && !isPassed("user.timezone")
        && !sets("TimeZone")) {
      warnings.add(
          "The objective uses the default time zone, which a trial may not share. Name the zone in"
              + " the call, or add jvmOptions(\"-Duser.timezone="
              + zone.getID()
              + "\").");
    }
    return warnings;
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
          Instructions.constant(argument) != null
              || argument instanceof VarInsnNode
              || argument.getOpcode() == Opcodes.GETSTATIC;
      argument = plain ? Instructions.before(argument) : null;
    }
    return count > 0
            && argument != null
            && !(argument.getNext() instanceof LabelNode label
                && label.getNext() instanceof FrameNode)
            && Instructions.constant(argument) instanceof String key
        ? key
        : null;
  }

  private static boolean isLocaleChanged() {
    Locale locale = Locale.getDefault(Locale.Category.FORMAT);
    String language =
        System.getProperty("user.language.format", System.getProperty("user.language", ""));
    // Build tools pass the machine's own language as an option.
    String machine =
        Stream.of("LC_ALL", "LC_MESSAGES", "LANG")
            .map(System::getenv)
            .filter(value -> value != null && !value.isEmpty())
            .findFirst()
            .orElse("C");
    boolean overridden =
        isOption("user.language")
            && !(machine.matches("(C|POSIX)(\\..*)?") ? "en" : machine).startsWith(language);
    return overridden || !locale.getLanguage().equals(language);
  }

  private static boolean isOption(String key) {
    return defines(ManagementFactory.getRuntimeMXBean().getInputArguments(), key);
  }

  private boolean isPassed(String key) {
    return defines(passed, key);
  }

  private static boolean defines(List<String> options, String key) {
    return options.stream().anyMatch(option -> (option + "=").startsWith("-D" + key + "="));
  }

  private boolean sets(String type) {
    return code.callsWithInitializers()
        .anyMatch(call -> call.owner.equals("java/util/" + type) && call.name.equals("setDefault"));
  }

  private boolean calls(Pattern methods) {
    return code.calls.stream().anyMatch(call -> matches(methods, call));
  }

  private static boolean matches(Pattern methods, MethodInsnNode call) {
    return methods.matcher(call.owner + "." + call.name + call.desc).matches();
  }
}
