package io.katib4j.tune;

import io.katib4j.tune.internal.command.Insides;

/** Gives tests in other packages what the command line has. */
public final class Backstage {
  public static final Insides INSIDES = Cli.INSIDES;

  private Backstage() {}
}
