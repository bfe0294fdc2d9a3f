package io.katib4j.tune.internal.manifest;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads as much of a shell's syntax as tells what it would make of a command. */
final class Shell {
  private static final Pattern SEPARATOR = Pattern.compile("[;\n]|&&|\\|\\||(?<![<>|])&(?!>)");

  private Shell() {}

  /**
   * Returns text of the same length that keeps only what a shell acts on, or null if a quote is
   * left open. What is quoted or substituted becomes its first character and underscores; a comment
   * becomes # and spaces.
   */
  static @Nullable String bare(String text) {
    StringBuilder bare = new StringBuilder();
    while (bare.length() < text.length()) {
      int at = bare.length();
      char c = text.charAt(at);
      if (text.startsWith("\\\n", at)) {
        bare.append("  ");
      } else if (c == '#' && (at == 0 || Character.isWhitespace(bare.charAt(at - 1)))) {
        int end = text.indexOf('\n', at);
        bare.append('#').append(" ".repeat((end < 0 ? text.length() : end) - at - 1));
      } else {
        int end = end(text, at);
        if (end < 0) {
          return null;
        }
        bare.append(c).append("_".repeat(end - at));
      }
    }
    return bare.toString();
  }

  /** Returns a script's commands, given its bare form. A pipeline is one. */
  static List<String> commands(String script, String bare) {
    List<String> commands = new ArrayList<>();
    Matcher separator = SEPARATOR.matcher(bare + ";");
    for (int from = 0; from <= bare.length() && separator.find(); from = separator.end()) {
      String command = script.substring(from, separator.start()).strip();
      if (!command.isEmpty() && !command.startsWith("#")) {
        commands.add(command);
      }
    }
    return commands;
  }

  /** Returns the last index of what starts at an index, or -1 if it is never closed. */
  private static int end(String text, int at) {
    char c = text.charAt(at);
    if (c == '\\') {
      return Math.min(at + 1, text.length() - 1);
    }
    if (c == '\'' || text.startsWith("${", at)) {
      return text.indexOf(c == '$' ? '}' : c, at + 1);
    }
    boolean nests = text.startsWith("$(", at);
    if (!nests && c != '"' && c != '`') {
      return at;
    }
    int depth = 1;
    for (int i = at + (nests ? 2 : 1); i < text.length(); i++) {
      char next = text.charAt(i);
      if (next == '\\') {
        i++;
      } else if (nests && next == '(') {
        depth++;
      } else if (next == (nests ? ')' : c) && --depth == 0) {
        return i;
      }
    }
    return -1;
  }
}
