package io.katib4j.tune.internal.command;

import static java.util.Objects.requireNonNull;

import io.katib4j.Objective;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.file.FileText;
import io.katib4j.tune.internal.file.SearchFile;
import io.katib4j.tune.internal.spec.Invocation;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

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
      "1:The action failed or was declined, or a checked file has an error.",
      "2:An argument is wrong, or a checked file cannot be opened.",
      "3:There is no such experiment or trial.",
      "4:tune, watch, resume: the experiment failed, or every new trial did.",
      "5:tune, watch, resume: it was stopped, or the timeout passed."
    })
final class Commands implements Callable<Integer>, AutoCloseable {
  private static final String NAME = "The experiment.";
  private static final String REPORT = "Keep a live report in this .html file.";

  @Mixin final Flags options = new Flags();

  @Spec @Nullable CommandSpec self;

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
        "Name a command: tune, list, show, best, compare, watch, logs, report, stop, resume,"
            + " delete, check or schema. See 'katib4j --help'.");
    return Exit.USAGE;
  }

  @Command(
      sortOptions = false,
      customSynopsis = {
        "katib4j tune NAME [OPTIONS] -- COMMAND...",
        "       katib4j tune -f FILE [NAME] [OPTIONS] [-- COMMAND...]"
      },
      description = {
        "Tune a command, and print its trials.",
        "It prints its metrics as loss=0.3, or as JSON lines."
      })
  int tune(
      @Parameters(
              arity = "0..*",
              paramLabel = "NAME COMMAND",
              converter = Verbatim.class,
              description =
                  "The experiment; then the program and its arguments, with '$${trial.arguments}'"
                      + " for all values, or '$${trialParameters.NAME}' for one.")
          @Nullable List<String> words,
      @Option(
              names = {"-f", "--spec"},
              paramLabel = "FILE",
              description = "A search file. Other arguments override it.")
          @Nullable Path file,
      @Option(
              names = "--continue",
              description = "Go on with the experiment of this name, if there is one.")
          boolean goOn,
      @Option(
              names = "--image",
              paramLabel = "IMAGE",
              description = "On a cluster, an image with the program.")
          @Nullable String image,
      @Option(names = "--report", paramLabel = "FILE", description = REPORT)
          @Nullable Path report) {
    SearchFile search = file == null ? new SearchFile(null, new byte[0]) : SearchFile.read(file);
    List<String> typed =
        SpecFlags.override(
            search, tuneSpec().commandLine().getParseResult(), words == null ? List.of() : words);
    TuneSpec spec =
        search.spec((builder, name) -> builder.startFrom(clientToTune(image).get(name).result()));
    List<String> command = typed.isEmpty() ? search.command() : typed;
    if (command.isEmpty()) {
      throw new IllegalArgumentException(
          "There is no command to tune. Give it after --, or as the file's command.");
    }
    if (typed.isEmpty()) {
      spec = insides.withCommand(spec, Invocation.of(command, search.directory()));
    }
    clientToTune(image);
    return steering(report).tune(spec, Objective.command(command.toArray(String[]::new)), goOn);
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
          boolean events,
      @Option(names = "--spec", description = "Print a search file that runs it again instead.")
          boolean spec) {
    if (spec) {
      views().spec(name);
    } else if (events) {
      views().events(name);
    } else if (trial != null) {
      return views().show(name, trial);
    } else {
      views().show(name);
    }
    return Exit.OK;
  }

  @Command(description = "Print the winner as JSON: its values, output folder, command and gain.")
  int best(
      @Parameters(paramLabel = "NAME", description = NAME) String name,
      @Option(
              names = "--copy-to",
              paramLabel = "FOLDER",
              description =
                  "Copy its output there. Default on a cluster: a folder named after the trial.")
          @Nullable Path folder,
      @Option(
              names = "--exact",
              description = "Take this experiment, though its name has a newer run.")
          boolean exact) {
    return new Winner(views(), options.onCluster()).print(name, folder, exact);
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
          @Nullable Duration timeout,
      @Option(names = "--report", paramLabel = "FILE", description = REPORT)
          @Nullable Path report) {
    return steering(report).watch(name, timeout);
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
    steering(null).stop(name);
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
          @Nullable Duration time,
      @Option(
              names = "--report",
              paramLabel = "FILE",
              description = "Wait for the end, and keep a live report in this .html file.")
          @Nullable Path report) {
    return steering(report).resume(name, new Steering.Change(trials, parallel, failed, time));
  }

  @Command(description = "Delete experiments with their results, logs and outputs.")
  int delete(
      @Parameters(arity = "1..*", paramLabel = "NAME", description = NAME) List<String> names,
      @Option(
              names = {"-y", "--yes"},
              description = "Do not ask first.")
          boolean yes)
      throws InterruptedException {
    return steering(null).delete(names.stream().distinct().toList(), yes);
  }

  @Command(description = "Check search files and Katib Experiments, with no cluster.")
  int check(
      @Parameters(
              arity = "1..*",
              paramLabel = "FILE",
              description = "A file in YAML or JSON, or - for standard input.")
          List<String> files) {
    return ManifestCheck.run(files, terminal, options.wantsJson());
  }

  @Command(description = "Print the JSON Schema of a search file, for an editor.")
  void schema() {
    terminal.data(FileText.schema());
  }

  CommandSpec tuneSpec() {
    return requireNonNull(requireNonNull(self).subcommands().get("tune")).getCommandSpec();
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

  private Steering steering(@Nullable Path report) {
    return new Steering(views(), options.onCluster(), report);
  }

  private KatibClient clientToTune(@Nullable String image) {
    if (client == null) {
      client = options.openToTune(image);
    }
    return client;
  }

  private KatibClient client() {
    if (client == null) {
      client = options.open(null);
    }
    return client;
  }
}
