package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.Objective;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.spec.Resources;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.FileWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.logging.FileHandler;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Most classes here are only read as bytecode, and never started. */
class OpenOutputsTest {
  private static final String FILE = "target/open-outputs-test.txt";

  static <T> T unchecked(Callable<T> call) {
    try {
      return call.call();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  static final class Program {
    static final PrintWriter RESULTS = unchecked(() -> new PrintWriter(FILE, UTF_8));

    static Objective objective() {
      return trial -> trial.reportMetric("loss", 1);
    }
  }

  @Test
  void theProgramsOwnFileKeepsWhatItWrote(@TempDir Path folder) throws IOException {
    Path file = Path.of(FILE);
    Files.createDirectories(file.getParent());
    TuneSpec spec =
        TuneSpec.builder("s")
            .parameter("x", Search.integer(1, 2))
            .minimize("loss")
            .maxTrials(1)
            .build();
    try (KatibClient katib = KatibClient.local(folder);
        PrintWriter results = Program.RESULTS) {
      results.append("baseline").flush();
      assertThatIllegalArgumentException()
          .isThrownBy(() -> katib.tune(spec, Program.objective()).await())
          .withMessageContainingAll("Program.RESULTS", "main method");
    }
    assertThat(file).hasContent("baseline");
  }

  static final class Streams {
    static final OutputStream OUT = unchecked(() -> Files.newOutputStream(Path.of(FILE)));
  }

  static final class Prints {
    static final PrintStream OUT =
        unchecked(() -> new PrintStream(new FileOutputStream(FILE), true, UTF_8));
  }

  static final class Channels {
    static final FileChannel OUT = unchecked(() -> FileChannel.open(Path.of(FILE), WRITE));
  }

  static final class Seeks {
    static final RandomAccessFile OUT = unchecked(() -> new RandomAccessFile(FILE, "rw"));
  }

  static final class Logs {
    static final Logger OUT = Logger.getLogger("logs");

    static {
      try {
        OUT.addHandler(new FileHandler(FILE));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  static final class Table {
    final Writer writer;

    Table() {
      try {
        writer = new FileWriter(FILE, UTF_8);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  static final class Holds {
    static final List<Table> OUT = List.of(new Table());
  }

  static final class StartsAnother {
    static final int SIZE = Holds.OUT.size();

    static void touch() {}
  }

  static final class Header {
    static {
      try {
        Files.writeString(Path.of(FILE), "x,loss");
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    static void touch() {}
  }

  static final class Rotates {
    static final boolean MOVED = new File(FILE).renameTo(new File(FILE + ".1"));
  }

  static final class Clears {
    static final boolean DELETED = Path.of(FILE).toFile().delete();
  }

  static final class Lazy {
    private static Writer out;

    static Writer out() throws IOException {
      if (out == null) {
        out = Files.newBufferedWriter(Path.of(FILE + ".lazy"));
      }
      return out;
    }
  }

  @Test
  void everyKindOfOutputIsRefusedByName() throws IOException {
    assertRefused(trial -> Streams.OUT.flush(), "Streams.OUT");
    assertRefused(trial -> Prints.OUT.flush(), "Prints.OUT");
    assertRefused(trial -> Channels.OUT.close(), "Channels.OUT");
    assertRefused(trial -> Seeks.OUT.close(), "Seeks.OUT");
    assertRefused(trial -> Logs.OUT.fine(""), "Logs.OUT");
    assertRefused(trial -> Holds.OUT.get(0).writer.flush(), "Holds.OUT");
    assertRefused(trial -> StartsAnother.touch(), "Holds.OUT");
    assertRefused(trial -> Header.touch(), "Header");
    assertRefused(trial -> System.out.println(Rotates.MOVED), "File.renameTo");
    assertRefused(trial -> System.out.println(Clears.DELETED), "File.delete");
    Files.createDirectories(Path.of(FILE).getParent());
    Lazy.out().close();
    assertRefused(trial -> Lazy.out().flush(), "Lazy.out");
  }

  static final class Model {
    void save() throws IOException {
      Files.writeString(Path.of(FILE), "weights");
    }
  }

  static final class Harmless {
    static final PrintStream CONSOLE = System.out;
    static final PrintWriter TEXT = new PrintWriter(new StringWriter());
    static final OutputStream BYTES = new ByteArrayOutputStream();
    static final Logger LOG = Logger.getLogger("harmless");
    static final Model MODEL = new Model();
    static final Writer APPENDS = unchecked(() -> new FileWriter(FILE, UTF_8, true));
    static final Writer ALSO =
        unchecked(() -> Files.newBufferedWriter(Path.of(FILE), CREATE, APPEND));
    static final FileChannel READS = unchecked(() -> FileChannel.open(Path.of(FILE), READ));
    static final RandomAccessFile SEEKS = unchecked(() -> new RandomAccessFile(FILE, "r"));
    static final Writer OWN =
        unchecked(() -> Files.newBufferedWriter(Files.createTempFile("a", "b")));
    static final Path CACHE = download();
    static Writer late;

    static Path download() {
      try {
        Path file = Path.of(FILE);
        return Files.exists(file) ? file : Files.writeString(file, "data");
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    static void open() throws IOException {
      late = new FileWriter(FILE, UTF_8);
    }
  }

  @Test
  void whatOverwritesNothingIsLeftAlone() throws IOException {
    assertThat(pack(trial -> Harmless.LOG.fine("")).bytes()).isNotEmpty();
  }

  private static void assertRefused(Objective objective, String field) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pack(objective))
        .withMessageContainingAll(field, "overwrite");
  }

  private static PackedObjective pack(Objective objective) throws IOException {
    try (ClassFiles classes = new ClassFiles(List.of(), OpenOutputsTest.class)) {
      return PackedObjective.pack(
          objective, classes, new Resources(null, null, Map.of(), List.of()), false);
    }
  }
}
