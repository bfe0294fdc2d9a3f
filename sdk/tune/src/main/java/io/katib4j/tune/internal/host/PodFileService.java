package io.katib4j.tune.internal.host;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.channel.Wire;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.run.Text;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Serves the trials' files in an experiment's pod. A caller reaches the bundle, and its own
 * attempt's files.
 */
public final class PodFileService implements FileService {
  static final String MAKE_ROOM = "Delete experiments and call clean(), or make the claim larger";

  private final AttemptPods host;
  private final Path bundle;
  private final Runnable heard;
  private final Map<String, Path> shipped = new HashMap<>();

  /** Listings are the only thing that is held whole, so few are at a time. */
  private final Object listing = new Object();

  /** Serves the {@code bundle} in that folder, if it has a listing, and tells of each heartbeat. */
  public PodFileService(AttemptPods host, Path bundle, Runnable heard) throws IOException {
    this.host = host;
    this.heard = heard;
    this.bundle = bundle;
    if (Files.exists(bundle.resolve(Bundle.LISTING))) {
      Entry.read(bundle.resolve(Bundle.LISTING))
          .forEach(entry -> shipped.put(entry.digest(), Path.of(entry.path())));
      shipped.put("", Path.of(Bundle.LISTING));
    }
  }

  @Override
  public @Nullable Path find(Pass pass, Shelf shelf, String digest) throws IOException {
    Path file =
        switch (shelf) {
          case BUNDLE ->
              shipped.containsKey(digest)
                  ? bundle.resolve(requireNonNull(shipped.get(digest)))
                  : null;
          case STATE -> host.files(pass).find(digest);
          case POINTS -> host.points(pass);
        };
    return file != null && Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) ? file : null;
  }

  @Override
  public List<String> offer(Pass pass, boolean last, InputStream bytes, long size)
      throws IOException {
    if (size > LISTING_BYTES) {
      throw new Wire.Refusal(
          "the names of its files take more than "
              + Text.bytes(LISTING_BYTES)
              + ". Pack them into fewer");
    }
    TrialFiles files = host.files(pass);
    try {
      files.receive(pass, bytes, size);
      synchronized (listing) {
        synchronized (files) {
          return host.files(pass).offer(pass, last);
        }
      }
    } catch (IOException | InvalidPathException | ArithmeticException e) {
      throw refusal(e);
    } finally {
      files.drop(pass);
    }
  }

  @Override
  public void put(Pass pass, String digest, InputStream bytes, long size) throws IOException {
    TrialFiles files = host.files(pass);
    try {
      files.requireRoom(size);
      if (!files.receive(pass, bytes, size).equals(digest)) {
        throw new EOFException("A file has changed since it was offered");
      }
      files.keep(pass, digest);
    } catch (IOException e) {
      throw refusal(e);
    } finally {
      files.drop(pass);
    }
  }

  @Override
  public Turn next(String worker) throws IOException {
    return host.next(worker);
  }

  @Override
  public Heard tell(Pass pass, long offset, byte[] bytes, @Nullable Ending ending)
      throws IOException {
    heard.run();
    try {
      return host.tell(pass, offset, bytes, ending);
    } catch (IOException e) {
      throw refusal(e);
    }
  }

  /** Leaves a fault of the connection as it is, so that the caller tries again. */
  static IOException refusal(Exception e) {
    if (e instanceof Wire.Refusal
        || e instanceof EOFException
        || e instanceof SocketException
        || e instanceof InterruptedIOException
        || e instanceof SSLException) {
      return (IOException) e;
    }
    return new Wire.Refusal(
        String.valueOf(e.getMessage()).matches("(?is).*(No space left|quota exceeded).*")
            ? "the claim is full. " + MAKE_ROOM
            : "the host cannot write to the claim: " + e + ". Check the volume");
  }
}
