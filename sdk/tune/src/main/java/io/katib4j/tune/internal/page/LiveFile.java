package io.katib4j.tune.internal.page;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.katib4j.KatibException;
import io.katib4j.internal.BusyFiles;
import io.katib4j.internal.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;

/**
 * A live report's page, and its pulse beside it, which tells an open page of its latest edition and
 * that its writer lives. A browser lets a local page read no file, but lets it load a style sheet.
 */
public record LiveFile(Path page) {
  /** A writer beats each second. One that was killed must not hold up the next for long. */
  private static final Duration BEATING = Duration.ofSeconds(3);

  /** Returns it, unless it cannot be written. It changes no file. */
  public static LiveFile checked(Path page) {
    if (!page.toString().matches("(?is).*\\.html?")) {
      throw new IllegalArgumentException(
          "Cannot keep a live report in "
              + Names.quote(page.toString())
              + ": it is a web page. End its name with .html.");
    }
    LiveFile file = new LiveFile(page.toAbsolutePath().normalize());
    try {
      if (Files.exists(page) && !Files.isRegularFile(page, NOFOLLOW_LINKS)) {
        throw new IOException("it is a folder, a link or a device");
      }
      Files.delete(Files.createFile(file.draft()));
    } catch (IOException e) {
      throw file.unwritten(e);
    }
    return file;
  }

  /** Refuses it if another experiment is keeping it live, since each would undo the other's. */
  public LiveFile freeFor(String experiment) {
    try {
      Instant last = Files.getLastModifiedTime(pulse()).toInstant();
      if (last.plus(BEATING).isAfter(Instant.now())
          && !Files.readString(pulse(), ISO_8859_1).endsWith(owner(experiment))) {
        throw new KatibException(
            "Cannot keep a live report in "
                + page
                + ": another experiment is writing its own there. Name another file.");
      }
    } catch (NoSuchFileException e) {
      // Nobody is.
    } catch (IOException e) {
      throw unwritten(e);
    }
    return this;
  }

  void write(String html) {
    replace(page, html);
  }

  void beat(String experiment, long edition, long millis) {
    replace(pulse(), "#pulse { --pulse: " + edition + " " + millis + "; }" + owner(experiment));
  }

  private static String owner(String experiment) {
    return " /* " + experiment + " */\n";
  }

  /** Tells an open page that the file is no longer live. */
  void end() {
    try {
      BusyFiles.delete(pulse());
    } catch (IOException e) {
      throw unwritten(e);
    }
  }

  Path pulse() {
    return page.resolveSibling(page.getFileName() + ".live.css");
  }

  /** Two programs may write one report, so no two drafts have one name. */
  private Path draft() {
    return page.resolveSibling(".katib4j-" + UUID.randomUUID() + ".tmp");
  }

  private void replace(Path file, String text) {
    Path draft = draft();
    try {
      try {
        BusyFiles.replace(Files.write(draft, text.getBytes(UTF_8)), file);
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      throw unwritten(e);
    }
  }

  private KatibException unwritten(IOException e) {
    return new KatibException(
        "Cannot write the live report "
            + page
            + ": "
            + e
            + ". Name a file in a folder that exists, has room and can be written.",
        e);
  }
}
