package io.katib4j.tune;

import io.katib4j.tune.internal.cli.Exit;
import io.katib4j.tune.internal.cli.Terminal;

/** The {@code katib4j} command, which shows and steers experiments. {@code --help} describes it. */
public final class Cli {
  private Cli() {}

  /** Runs one command, and ends the JVM with its exit code unless that is 0. */
  public static void main(String[] args) {
    Terminal terminal = Terminal.system();
    int status;
    System.setErr(terminal.forLibrary());
    try {
      status = CliParser.run(terminal, args);
    } finally {
      System.setErr(terminal.err());
    }
    if (status != Exit.OK) {
      System.exit(status);
    }
  }
}
