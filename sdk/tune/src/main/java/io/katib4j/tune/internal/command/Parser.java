package io.katib4j.tune.internal.command;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.KatibException;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.file.Form;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns words into a call of {@link Commands}, and a failure into a message and a code. */
public final class Parser {
  private Parser() {}

  public static int run(Terminal terminal, Insides insides, String... words) {
    StringWriter help = new StringWriter();
    try (Commands commands = new Commands(terminal, insides)) {
      CommandLine parser = new CommandLine(commands);
      SpecFlags.addTo(commands.tuneSpec());
      parser
          .setExpandAtFiles(false)
          .setCaseInsensitiveEnumValuesAllowed(true)
          .setOverwrittenOptionsAllowed(true)
          .setColorScheme(Help.defaultColorScheme(Help.Ansi.OFF))
          .setUsageHelpLongOptionsMaxWidth(24)
          .setOut(new PrintWriter(help))
          .registerConverter(String.class, Parser::word)
          .registerConverter(Path.class, text -> Disk.path(word(text)))
          .registerConverter(Duration.class, Parser::duration)
          .setParameterExceptionHandler((e, all) -> misused(terminal, e))
          .setExecutionExceptionHandler((e, command, parsed) -> failed(terminal, e));
      String version = Parser.class.getPackage().getImplementationVersion();
      parser.getCommandSpec().version("katib4j " + requireNonNullElse(version, "(unpackaged)"));
      int status = Advice.forShell(() -> parser.execute(withHelpAsFlag(words)));
      if (!help.toString().isEmpty()) {
        terminal.data(help.toString());
      }
      return status;
    } catch (RuntimeException e) {
      return failed(terminal, e);
    }
  }

  private static String[] withHelpAsFlag(String[] words) {
    return words.length > 0 && words[0].equals("help")
        ? Stream.concat(Stream.of(words).skip(1), Stream.of("--help")).toArray(String[]::new)
        : words;
  }

  /** An unset shell variable must not stand for the default folder, context or namespace. */
  private static String word(String text) {
    if (text.isBlank()) {
      throw new TypeConversionException("it is empty");
    }
    return text;
  }

  private static Duration duration(String text) {
    try {
      return Form.time(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }

  private static int misused(Terminal terminal, ParameterException e) {
    CommandLine command = e.getCommandLine();
    String message = e.getMessage() + ".";
    if (e instanceof UnmatchedArgumentException unmatched
        && !unmatched.isUnknownOption()
        && command.getParent() == null) {
      String name = unmatched.getUnmatched().get(0);
      message =
          "There is no command "
              + Names.quote(name)
              + "."
              + Names.suggestion(name, command.getSubcommands().keySet());
    }
    terminal.say(
        Terminal.flat(message) + " See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    return Exit.USAGE;
  }

  private static int failed(Terminal terminal, Exception e) {
    terminal.say(
        e instanceof KatibException || e instanceof IllegalArgumentException
            ? String.valueOf(e.getMessage())
            : "The command failed unexpectedly: " + requireNonNullElse(e.getCause(), e));
    return Exit.of(e);
  }
}
