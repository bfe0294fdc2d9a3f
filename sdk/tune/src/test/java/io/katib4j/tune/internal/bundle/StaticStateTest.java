package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import io.katib4j.Objective;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.spec.Resources;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.PrintStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TimeZone;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.logging.Logger;
import kotlin.Metadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** What a trial in a child JVM sees of the state that the program set before it called tune. */
@Isolated
class StaticStateTest {
  @TempDir Path folder;

  interface View extends Supplier<Object>, Serializable {}

  /** Is not Serializable. */
  static final class Bean {
    final Thread owner = new Thread();
    double rate = 1;
  }

  static final class Mode implements Serializable {
    private static final long serialVersionUID = 1L;
    static final Mode FAST = new Mode();
    static final Mode SLOW = new Mode();
  }

  enum Registry {
    ONE;

    @SuppressWarnings("ImmutableEnumChecker")
    int size;
  }

  /** Closes the stream that it is read from, as a DL4J network does. */
  static final class Network implements Serializable {
    private static final long serialVersionUID = 1L;

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
      in.defaultReadObject();
      in.close();
    }
  }

  /** Has no version, so Java computes one from its fields. */
  @SuppressWarnings("serial")
  static final class Config implements Serializable {
    static final double[] WEIGHTS = {1, 2};
    static final Map<String, Integer> SIZES = new HashMap<>();
    static final Bean BEAN = new Bean();
    static final DoubleSupplier SCALED = () -> Config.scale;
    static final Random RANDOM = new Random();
    static double scale = 1;
    static long seed = System.nanoTime();
    static int injected = 1;
    static int depth = 1;
    static String name = "default";
    static Mode mode;
    static Network network;
    static View view;
    private static Bean shared;

    static synchronized Bean shared() {
      if (shared == null) {
        shared = new Bean();
      }
      return shared;
    }
  }

  /** Starts only after the program has set what it builds on. */
  static final class Derived {
    static final double TWICE = 2 * Config.scale;
    static final Thread NAMED = new Thread("for " + Config.SIZES);
  }

  /** Has the shape of a Kotlin object that inherits a var. */
  @Metadata
  static final class Counter implements Serializable {
    private static final long serialVersionUID = 1L;
    static final Counter INSTANCE = new Counter();
    int count;

    private Counter() {}
  }

  @Test
  void aTrialSeesWhatTheProgramSet() throws Exception {
    Config.WEIGHTS[0] = 5;
    Config.SIZES.put("a", 1);
    Config.BEAN.rate = 2;
    Config.RANDOM.setSeed(1);
    Config.scale = 3;
    Config.seed = 42;
    Config.class.getDeclaredField("injected").set(null, 6);
    Config.depth = 8;
    Config.name = null;
    Config.mode = Mode.SLOW;
    Config.network = new Network();
    Config.view = () -> Config.depth;
    Config.shared().rate = 7;
    Registry.ONE.size = 9;
    Counter counter = Counter.INSTANCE;
    counter.count = 4;
    Config captured = new Config();
    assertThat(Derived.TWICE).isEqualTo(6);
    assertThat(
            inTrial(
                () ->
                    Arrays.asList(
                        Config.WEIGHTS[0],
                        Config.SIZES,
                        Config.BEAN.rate,
                        Config.RANDOM.nextInt(100),
                        Config.SCALED.getAsDouble(),
                        Config.seed,
                        Config.injected,
                        Config.name,
                        Config.mode == Mode.SLOW && Config.mode != Mode.FAST,
                        Config.view.get(),
                        Config.shared().rate,
                        Registry.valueOf("ONE").size,
                        counter == Counter.INSTANCE ? counter.count : -1,
                        Derived.TWICE,
                        Derived.NAMED.getName(),
                        Config.network != null,
                        captured.getClass().getSimpleName())))
        .isEqualTo(
            "[5.0, {a=1}, 2.0, 85, 3.0, 42, 6, null, true, 8, 7.0, 9, 4, 6.0, for {a=1}, true,"
                + " Config]");
  }

  static final class Ordinary {
    static final long PROCESS = ProcessHandle.current().pid();
    static final ExecutorService POOL = Executors.newCachedThreadPool();
    static final Map<String, Bean> CACHE = new ConcurrentHashMap<>();
    static final Map<Thread.State, DoubleSupplier> TABLE =
        Map.of(
            Thread.State.NEW,
            () -> 1,
            Thread.State.BLOCKED,
            () -> 2,
            Thread.State.WAITING,
            () -> 3);
    static final ObjectMapper JSON = new ObjectMapper().registerModule(new JavaTimeModule());
    static final List<String> ROWS = new ArrayList<>();
    static Logger log = Logger.getLogger("ordinary");
    static String password = System.getenv().getOrDefault("ORDINARY_PASSWORD", "the program's");
    private static boolean ready;
    private static Thread client;

    static Bean model(String name) {
      return CACHE.computeIfAbsent(name, key -> new Bean());
    }

    static Thread client(String name) {
      if (client == null) {
        client = new Thread(name);
      }
      return client;
    }

    static void prepare() {
      if (!ready) {
        ROWS.add("row");
        Logger.getGlobal().setUseParentHandlers(false);
        ready = true;
      }
    }
  }

  @Test
  void loggersCachesAndWhatIsEachJvmsOwnStayBehind() throws Exception {
    Ordinary.prepare();
    Logger.getGlobal().setUseParentHandlers(true);
    assertThat(Ordinary.JSON.readValue("[2020,1,2]", LocalDate.class)).hasYear(2020);
    Ordinary.log.fine(Ordinary.model("a").rate + " " + Ordinary.client("client"));
    assertThat(Ordinary.POOL.submit(() -> Ordinary.CACHE.size()).get()).isEqualTo(1);
    assertThat(
            inTrial(
                spec().env("ORDINARY_PASSWORD", "the trial's"),
                () -> {
                  Ordinary.prepare();
                  Ordinary.log.fine("trial");
                  return List.of(
                      Ordinary.PROCESS == ProcessHandle.current().pid(),
                      Ordinary.POOL.isShutdown(),
                      Ordinary.model("a").rate,
                      Ordinary.client("client").getName(),
                      Ordinary.TABLE.get(Thread.State.BLOCKED).getAsDouble(),
                      Ordinary.ROWS,
                      Ordinary.JSON.valueToTree(7),
                      Logger.getGlobal().getUseParentHandlers(),
                      Ordinary.password);
                }))
        .isEqualTo("[true, false, 1.0, client, 2.0, [row], 7, false, the trial's]");
  }

  static final class Stuck {
    static Bean bean = new Bean();
    static DoubleSupplier function = () -> 1;
    static final Thread WORKER = new Thread();
    static String apiKey;
  }

  @Test
  void whatCannotTravelIsRefusedBeforeAnyTrial() {
    Stuck.bean.rate = 2;
    Stuck.function = () -> 2;
    Stuck.WORKER.setName("set up");
    assertRefused(() -> Stuck.WORKER.getName(), "Stuck.WORKER", "Create it inside the objective");
    assertRefused(
        () -> Stuck.bean.rate, "static StaticStateTest$Stuck.bean", "make it Serializable");
    assertRefused(() -> Stuck.function.getAsDouble(), "Stuck.function", "extends Serializable");
  }

  @Test
  void aStaticTravelsWhateverItsNameAndOnlyTheOwnerCanReachIt() throws IOException {
    Stuck.apiKey = "hunter2-hunter2";
    Path blobs = Files.createDirectories(folder.resolve("store/blobs"));

    ByteArrayOutputStream err = new ByteArrayOutputStream();
    PrintStream original = System.err;
    System.setErr(new PrintStream(err, true, UTF_8));
    try {
      assertThat(inTrial(() -> Stuck.apiKey)).isEqualTo("hunter2-hunter2");
      inTrial(() -> Stuck.apiKey);
    } finally {
      System.setErr(original);
    }

    assertThat(err.toString(UTF_8)).containsOnlyOnce("Stuck.apiKey").doesNotContain("hunter2");

    if (folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      for (Path each : List.of(blobs, folder.resolve("store/experiments/statics"))) {
        assertThat(Files.getPosixFilePermissions(each))
            .isEqualTo(PosixFilePermissions.fromString("rwx------"));
      }
    }
  }

  @Test
  void theLocaleAndTheZoneTravelUnlessTheSpecSetsThem() throws Exception {
    Locale locale = Locale.getDefault();
    TimeZone zone = TimeZone.getDefault();
    View view = () -> String.format("%.1f %s", 0.5, ZoneId.systemDefault());
    try {
      Locale.setDefault(Locale.GERMANY);
      TimeZone.setDefault(TimeZone.getTimeZone("Pacific/Chatham"));
      assertThat(inTrial(view)).isEqualTo("0,5 Pacific/Chatham");
      assertThat(
              inTrial(spec().jvmOptions("-Duser.language=en", "-Duser.timezone=Asia/Tokyo"), view))
          .isEqualTo("0.5 Asia/Tokyo");
    } finally {
      Locale.setDefault(locale);
      TimeZone.setDefault(zone);
    }
  }

  static final class Constants {
    static final List<Integer> LAYERS = List.of(1, 2);
    static final Logger LOG = Logger.getLogger("constants");
  }

  static final class NeverStarted {
    static final int[] DATA = {Integer.parseInt("only a trial may load this")};
  }

  @Test
  void noJvmStartsAndNoClassIfNothingCanDiffer() throws Exception {
    assertThat(Constants.LAYERS).hasSize(2);
    Objective objective =
        trial -> Constants.LOG.fine(Constants.LAYERS + " " + NeverStarted.DATA[0]);
    try (ClassFiles classes = new ClassFiles(List.of(), StaticStateTest.class)) {
      PackedObjective.pack(
              objective, classes, new Resources(null, null, Map.of(), List.of()), false)
          .addChangedStatics(new CleanJvm(folder, List.of()));
    }
    assertThat(folder).isEmptyDirectory();
  }

  private void assertRefused(View view, String... parts) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> inTrial(view))
        .withMessageContainingAll(parts)
        .withMessageNotContaining("hunter2");
    assertThat(folder).isEmptyDirectory();
  }

  private static TuneSpec.Builder spec() {
    return TuneSpec.builder("statics")
        .parameter("x", Search.integer(1, 2))
        .minimize("loss")
        .maxTrials(1);
  }

  private String inTrial(View view) throws IOException {
    return inTrial(spec(), view);
  }

  private String inTrial(TuneSpec.Builder spec, View view) throws IOException {
    Objective objective =
        trial -> {
          Files.writeString(trial.outputDirectory().resolve("seen"), view.get().toString());
          trial.reportMetric("loss", 1);
        };
    try (KatibClient katib = KatibClient.local(folder.resolve("store"))) {
      return Files.readString(
          katib.tune(spec.build(), objective).await().best().outputDirectory().resolve("seen"));
    }
  }
}
