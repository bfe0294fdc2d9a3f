package io.katib4j.tune.internal.manifest;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.katib4j.internal.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The rules of a command under a sidecar collector. Katib joins its words with spaces, unquoted,
 * adds {@code 1>LOG 2>&1} for StdOut and then {@code && echo completed > MARK}, and gives that to
 * {@code sh -c}. A command that starts with a bare {@code sh -c} or {@code bash -c} keeps its
 * shell.
 */
final class CommandRules {
  private static final String PLACEHOLDER = "${trialParameters.";
  private static final Pattern INTERPRETER =
      Pattern.compile("(.*/)?((ba|da|a|z|k)?sh|python[\\d.]*|node|perl|ruby|Rscript)");

  /** Commands that do no training. */
  private static final Pattern CHORE =
      Pattern.compile(
          "(?s)(echo|printf|cd|export|set|source|\\.|mkdir|rm|cp|mv|touch|chmod|sync|sleep|wait|date|exit|true|false)(\\s.*)?|\\w+=\\S*");

  /** Words that only someone who counts on the shell writes. */
  private static final Pattern SYNTAX =
      Pattern.compile("&&|\\|\\|?|[;&]|[12&]?>>?(&[12]|/\\S+)?|<");

  private final Value spec;
  private final Problems problems;
  private final String collector;
  private final List<Value> words = new ArrayList<>();

  /** Without a command, the image's entry point comes first, and it cannot be seen. */
  private final boolean whole;

  private CommandRules(Value spec, Value container, Problems problems) {
    this.spec = spec;
    this.problems = problems;
    this.collector = CollectorRules.kind(spec);
    words.addAll(container.get("command").items());
    this.whole = !words.isEmpty();
    words.addAll(container.get("args").items());
  }

  static void check(Value spec, Value container, Problems problems) {
    CommandRules rules = new CommandRules(spec, container, problems);
    if (!rules.words.isEmpty()
        && Set.of("StdOut", "File", "TensorFlowEvent").contains(rules.collector)) {
      rules.check();
    }
  }

  private void check() {
    boolean ownShell = words.size() > 2 && text(0).matches("(ba)?sh") && text(1).equals("-c");
    String script = words.stream().skip(ownShell ? 2 : 0).map(Value::text).collect(joining(" "));
    String bare = Shell.bare(script);
    if (ownShell && words.size() > 3 && Pattern.compile("\\$\\{?[0-9@*]").matcher(text(2)).find()) {
      report(
          words.get(3),
          true,
          "is pasted onto the script, so $0, $1 and $@ do not get it",
          "Write the value in the script itself.");
    } else if ((ownShell || keepsItsWords(bare != null)) && bare != null) {
      script(script, bare);
    }
  }

  private boolean keepsItsWords(boolean quotesClose) {
    boolean kept = true;
    for (int i = 0; i < words.size() && !problems.isFull(); i++) {
      kept &= keepsWord(i, quotesClose);
    }
    return kept;
  }

  private boolean keepsWord(int index, boolean quotesClose) {
    Value word = words.get(index);
    for (String text : withChoices(word.text())) {
      String bare = Shell.bare(text);
      if (bare != null && isInlineScript(index) && has(bare.strip(), "[\\s;&|()]")) {
        report(
            word,
            true,
            "is a script, but is split into words and only the first reaches "
                + Names.quote(text(index - 1)),
            "Start the command with exactly sh, -c or bash, -c, with no path and no other option.");
        return false;
      }
      String change =
          bare == null ? (quotesClose ? null : "leaves a quote open") : change(index, bare);
      if (change != null) {
        // These may be meant for the shell, or do no harm.
        boolean unsure = text.isEmpty() || has(text, "\\\\|\\s(&&|\\|\\|?|>>?)\\s");
        report(
            word,
            !unsure,
            (text.equals(word.text()) ? "" : "can be " + Names.quote(text) + ", which ") + change,
            "Put quotes inside the text, as in \"'a b'\", or pass it in env.");
        return false;
      }
    }
    return true;
  }

  /** Returns what the shell does to a word against its writer's likely intent, or null. */
  private @Nullable String change(int index, String bare) {
    String word = bare.strip();
    if (word.isEmpty()) {
      return words.get(index).json().isTextual() ? "is empty, and is dropped" : null;
    }
    // A first word with spaces runs only because of the shell, so it was written for one.
    if (SYNTAX.matcher(word).matches()
        || (index == 0 && !word.startsWith("-") && has(word, "\\s"))) {
      return null;
    }
    Matcher syntax = Pattern.compile("[&|<>()`]|;(?!$)|(?<!\\S)#").matcher(word);
    if (syntax.find()) {
      return "holds " + syntax.group() + ", which the shell acts on";
    }
    if (has(word, "[\\[{,:]\\s*+[\"']") && has(word, "[\\[{]")) {
      return "loses its quotes";
    }
    if (word.contains("\\")) {
      return "loses its backslash";
    }
    if (index > 0
        && text(index - 1).matches("-cp|-classpath|--class-path")
        && word.endsWith("*")
        && !word.contains(":")) {
      return "is expanded to many jars, of which java takes the second for the main class";
    }
    // "--rate 0.1" and "train.py --fast" are commonly written to be split.
    return has(word, "\\s") && !has(word, "^-[^\\s=]*+\\s++\\S++$|\\s-")
        ? "is split at its spaces"
        : null;
  }

  private boolean isInlineScript(int index) {
    if (index < 2 || !text(index - 1).matches("-[a-z]*[ce]")) {
      return false;
    }
    int program = index - 2;
    while (program > 0 && index - program < 8 && text(program).matches("-.*|pipefail")) {
      program--;
    }
    return INTERPRETER.matcher(text(program)).matches();
  }

  /** Returns a word as written, and with each listed value of a parameter that it uses. */
  private List<String> withChoices(String word) {
    List<String> texts = new ArrayList<>(List.of(word));
    Value uses = spec.get("trialTemplate").get("trialParameters");
    Value parameters = spec.get("parameters");
    if (!word.contains(PLACEHOLDER)
        || !problems.affords(
            (double) uses.keys().size() * (word.length() + parameters.keys().size()))) {
      return texts;
    }
    for (Value use : uses.items()) {
      String placeholder = PLACEHOLDER + use.get("name").text() + "}";
      if (word.contains(placeholder)) {
        parameters.items().stream()
            .filter(each -> each.get("name").text().equals(use.get("reference").text()))
            .flatMap(each -> each.get("feasibleSpace").get("list").items().stream())
            .map(Value::text)
            // A whole word that is a parameter may be meant to bring flags, or nothing.
            .filter(
                choice ->
                    !(word.equals(placeholder) && (choice.isEmpty() || choice.startsWith("-"))))
            .takeWhile(choice -> problems.affords(word.length() * (10.0 + choice.length())))
            .forEach(choice -> texts.add(word.replace(placeholder, choice)));
      }
    }
    return texts;
  }

  private void script(String script, String bare) {
    Value at = words.get(words.size() - 1);
    String lastLine = bare.substring(bare.lastIndexOf('\n') + 1).strip();
    List<String> commands = Shell.commands(script, bare);
    if (commands.isEmpty()) {
      return;
    }
    String last = commands.get(commands.size() - 1);
    if (lastLine.isEmpty() || has(lastLine, "[;&]$|(?<!\\S)#$")) {
      report(
          at,
          true,
          "ends with "
              + (lastLine.isEmpty()
                  ? "a line break"
                  : lastLine.endsWith("#")
                      ? "a comment"
                      : lastLine.substring(lastLine.length() - 1))
              + ", which cuts it off from what Katib adds to collect its metrics",
          "End it with the training command; in YAML, write |- for | and >- for >.");
    } else if (has(last, "^exec\\s")
        || (has(last, "^exit\\b") && !has(bare, "\\|\\|\\s*+exit\\b[^;\n]*+$"))) {
      report(
          at,
          true,
          "ends the shell before Katib can mark the trial as completed",
          "Remove the last exec or exit.");
    } else if (collector.equals("StdOut")
        && !bare.contains("<<")
        && !has(last, "^(fi|done|esac)\\b")
        && !has(bare, "[)}]\\s*+$")) {
      lostOutput(at, commands.subList(0, commands.size() - 1), last);
    }
  }

  private void lostOutput(Value at, List<String> earlier, String last) {
    String metric = spec.get("objective").get("objectiveMetricName").text();
    List<String> work =
        earlier.stream()
            .filter(
                each ->
                    !isChore(each)
                        || (has(each, "^(echo|printf)\\s") && each.contains(metric + "=")))
            .toList();
    boolean silent =
        isChore(last)
            && !has(last, "^(source|\\.)\\s")
            && !(has(last, "^(echo|printf)\\s")
                && (last.contains(metric) || has(last, "\\$(?!\\?)|`")));
    boolean trainsEarlier =
        !last.contains(PLACEHOLDER)
            && work.stream().anyMatch(each -> each.contains(PLACEHOLDER) && !has(each, "[>|]"));
    if (!work.isEmpty() && (silent || trainsEarlier)) {
      report(
          at,
          silent,
          "has several commands, but only the output of the last, "
              + Names.quote(last)
              + ", is collected",
          "Put them all in parentheses, as in (a && b).");
    }
  }

  private static boolean isChore(String command) {
    return CHORE.matcher(requireNonNullElse(Shell.bare(command), "")).matches();
  }

  private void report(Value at, boolean sure, String fault, String fix) {
    problems.add(
        at.line(),
        sure && whole,
        at.path()
            + " "
            + fault
            + ": with the collector "
            + collector
            + ", Katib joins command and args unquoted, and runs them with sh -c. "
            + fix);
  }

  private String text(int index) {
    return words.get(index).text();
  }

  private static boolean has(String text, String pattern) {
    return Pattern.compile(pattern).matcher(text).find();
  }
}
