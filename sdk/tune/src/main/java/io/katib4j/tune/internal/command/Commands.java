package io.katib4j.tune.internal.command;

import io.katib4j.Objective;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands, with their arguments and their help. */
@Command(
    name = "katib4j",
    description =
        "Tunes a command, and shows and steers experiments, in a local folder or on a cluster.",
    customSynopsis = "katib4j COMMAND [OPTIONS]",
    sortOptions = false,
    exitCodeListHeading = "Exit codes:%n",
    exitCodeList = {
      "0:Done.",
      "1:The action failed or was declined, or a manifest has an error.",
      "2:An argument is wrong, or a manifest cannot be opened.",
      "3:There is no such experiment or trial.",
      "4:tune, watch, resume: the experiment failed.",
      "5:tune, watch, resume: it was stopped, or the timeout passed."
    })
final class Commands implements Callable<Integer>, AutoCloseable {
  private static final String NAME = "The experiment.";

  @Mixin final Flags options = new Flags();

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Print the version.")
  boolean version;

  private final Terminal terminal;
  private final Insides insides;
  private @Nullable KatibClient client;

  Commands(Terminal terminal, Insides insides) {
    this.insides = insides;
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    terminal.say(
        "Name a command: tune, list, show, compare, watch, logs, report, stop, resume, delete or"
            + " check. See 'katib4j --help'.");
    return Exit.USAGE;
  }

  @Command(
      sortOptions = false,
      customSynopsis = "katib4j tune NAME [OPTIONS] -- COMMAND...",
      description = {
        "Tune a command, and print its trials.",
        "It prints its metrics as loss=0.3, or as JSON lines."
      })
  int tune(
      @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
      @Parameters(
              index = "1..*",
              arity = "1..*",
              paramLabel = "COMMAND",
              converter = Verbatim.class,
              description =
                  "The program and its arguments, with '$${trialParameters.NAME}' for a value.")
          List<String> words,
      @Mixin SpecFlags flags,
      @Option(
              names = "--image",
              paramLabel = "IMAGE",
              description = "On a cluster, an image with the program and Java 17.")
          @Nullable String image) {
    TuneSpec spec = flags.build(name);
    client = options.openToTune(image);
    return steering().follow(client.tune(spec, Objective.command(words.toArray(String[]::new))));
  }

  @Command(description = "List the experiments.")
  void list() {
    views().list();
  }

  @Command(description = "Print an experiment's spec, its trials and the best one; or one trial.")
  int show(
      @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
      @Parameters(
              index = "1",
              arity = "0..1",
              paramLabel = "TRIAL",
              description = "A number, a name or 'best'.")
          @Nullable String trial,
      @Option(names = "--events", description = "Print what has happened to it instead.")
          boolean events) {
    if (events) {
      views().events(name);
    } else if (trial != null) {
      return views().show(name, trial);
    } else {
      views().show(name);
    }
    return Exit.OK;
  }

  @Command(description = "Set experiments side by side, with what differs in their specs.")
  void compare(
      @Parameters(arity = "2..*", paramLabel = "NAME", description = NAME) List<String> names) {
    views().compare(names);
  }

  @Command(description = "Show progress until an experiment ends, then print its trials.")
  int watch(
      @Parameters(paramLabel = "NAME", description = NAME) String name,
      @Option(
              names = "--timeout",
              paramLabel = "TIME",
              description = "Give up after this long, as in 90s, 15m or 2h.")
          @Nullable Duration timeout) {
    return steering().watch(name, timeout);
  }

  @Command(description = "Print what a trial has printed.")
  int logs(
      @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
      @Parameters(
              index = "1",
              arity = "0..1",
              paramLabel = "TRIAL",
              description = "A number, a name or 'best'. Default: the newest, a running one first.")
          @Nullable String trial,
      @Option(names = "--rank", paramLabel = "N", description = "The worker. Default: 0.") int rank,
      @Option(
              names = {"-f", "--follow"},
              description = "Go on until the trial ends.")
          boolean follow)
      throws InterruptedException {
    Views views = views();
    return new Logs(views.open(name), insides, terminal, views.json(), rank).print(trial, follow);
  }

  @Command(description = "Write an experiment's report, or its data, to a file.")
  void report(
      @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
      @Parameters(
              index = "1",
              arity = "0..1",
              paramLabel = "FILE",
              description = "A .html, .csv or .json file, or - to print. Default: NAME.html.")
          @Nullable Path file,
      @Option(
              names = "--format",
              paramLabel = "FORMAT",
              description =
                  "html, csv, json, or history: a CSV row for each reported value. Default: by"
                      + " the file's name.")
          Views.@Nullable Format format) {
    views().report(name, file, format);
  }

  @Command(description = "End an experiment's running trials, and keep its results.")
  void stop(@Parameters(paramLabel = "NAME", description = NAME) String name) {
    steering().stop(name);
  }

  @Command(
      description = {
        "Carry on with a stopped experiment, or give one another budget.",
        "A local one runs in this process until it ends, unless another process is running it."
            + " Ctrl-C keeps its results."
      })
  int resume(
      @Parameters(paramLabel = "NAME", description = NAME) String name,
      @Option(names = "--max-trials", paramLabel = "N", description = "How many trials in all.")
          @Nullable Integer trials,
      @Option(names = "--parallel-trials", paramLabel = "N", description = "How many at once.")
          @Nullable Integer parallel,
      @Option(names = "--max-failed-trials", paramLabel = "N", description = "How many may fail.")
          @Nullable Integer failed,
      @Option(
              names = "--time-budget",
              paramLabel = "TIME",
              description = "How much time in all, as in 90s, 15m or 2h.")
          @Nullable Duration time) {
    return steering().resume(name, new Steering.Change(trials, parallel, failed, time));
  }

  @Command(description = "Delete experiments with their results, logs and outputs.")
  int delete(
      @Parameters(arity = "1..*", paramLabel = "NAME", description = NAME) List<String> names,
      @Option(
              names = {"-y", "--yes"},
              description = "Do not ask first.")
          boolean yes)
      throws InterruptedException {
    return steering().delete(names.stream().distinct().toList(), yes);
  }

  @Command(description = "Check Katib Experiments in YAML or JSON, with no cluster.")
  int check(
      @Parameters(
              arity = "1..*",
              paramLabel = "FILE",
              description = "A manifest, or - for standard input.")
          List<String> files) {
    return ManifestCheck.run(files, terminal, options.wantsJson());
  }

  @Override
  public void close() {
    if (client != null) {
      client.close();
    }
  }

  /** A command's word may be empty. */
  static final class Verbatim implements ITypeConverter<String> {
    @Override
    public String convert(String word) {
      return word;
    }
  }

  private Views views() {
    return new Views(terminal, insides, options.wantsJson(), client());
  }

  private Steering steering() {
    return new Steering(views(), options.onCluster());
  }

  private KatibClient client() {
    if (client == null) {
      client = options.open(null);
    }
    return client;
  }
}
