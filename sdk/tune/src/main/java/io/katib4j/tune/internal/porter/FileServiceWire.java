package io.katib4j.tune.internal.porter;

import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.channel.Wire.Connection;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.bundle.Digests;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The calls of a {@link FileService} over a connection, one at a time. Files are streamed. */
public final class FileServiceWire {
  static final int PIECE = 1 << 16;

  private enum Call {
    FIND,
    OFFER,
    PUT,
    TELL,
    NEXT
  }

  private final Wire.Dialer dialer;
  private @Nullable Connection connection;

  public FileServiceWire(Wire.Dialer dialer) {
    this.dialer = dialer;
  }

  /** Answers the calls on a connection until it ends. */
  public static void serve(Socket socket, FileService fileService) throws IOException {
    Connection peer = new Connection(socket);
    while (true) {
      try {
        answer(peer.in, peer.out, fileService);
      } catch (Wire.Refusal e) {
        e.writeTo(peer.out);
      } catch (IllegalArgumentException e) {
        throw new IOException("The other side speaks another protocol", e);
      }
      peer.out.flush();
    }
  }

  private static void answer(DataInputStream in, DataOutputStream out, FileService fileService)
      throws IOException {
    Call call = Call.valueOf(in.readUTF());
    FileService.Pass pass =
        new FileService.Pass(in.readUTF(), in.readInt(), in.readUTF(), in.readUTF());
    if (call == Call.NEXT) {
      FileService.Turn turn = fileService.next(pass.pod());
      FileService.Task task = turn.task();
      out.writeUTF("");
      out.writeBoolean(task != null);
      if (task != null) {
        out.writeUTF(task.trial());
        out.writeInt(task.rank());
        out.writeInt(task.attempt());
        out.writeInt(task.repeat());
        out.writeInt(task.toCome());
        out.writeInt(task.arguments().size());
        for (String argument : task.arguments()) {
          out.writeUTF(argument);
        }
      }
      out.writeBoolean(turn.over());
      return;
    }
    if (call == Call.FIND) {
      Path file = fileService.find(pass, FileService.Shelf.valueOf(in.readUTF()), in.readUTF());
      try (FileInputStream bytes = file == null ? null : new FileInputStream(file.toFile())) {
        long size = bytes == null ? -1 : bytes.getChannel().size();
        out.writeUTF("");
        out.writeLong(size);
        if (bytes != null) {
          copy(bytes, out, size);
        }
      }
      return;
    }
    long size = in.readLong();
    if (call == Call.TELL) {
      long offset = in.readLong();
      FileService.Ending ending =
          in.readBoolean() ? new FileService.Ending(in.readInt(), in.readUTF()) : null;
      FileService.Heard heard =
          fileService.tell(pass, offset, in.readNBytes((int) Math.min(size, PIECE)), ending);
      out.writeUTF("");
      out.writeLong(heard.held());
      out.writeBoolean(heard.stop() != null);
      if (heard.stop() != null) {
        out.writeUTF(heard.stop());
      }
      out.writeBoolean(heard.settled());
      return;
    }
    String detail = in.readUTF();
    InputStream body = new Body(in, size);
    List<String> missing = List.of();
    try {
      if (call == Call.PUT) {
        fileService.put(pass, detail, body, size);
      } else {
        missing = fileService.offer(pass, Boolean.parseBoolean(detail), body, size);
      }
    } finally {
      // The sender reads a refusal only once it has sent all.
      body.transferTo(OutputStream.nullOutputStream());
    }
    out.writeUTF("");
    out.writeUTF(String.join(" ", missing));
  }

  /** Fetches a file, and returns its digest; or null if there is none. */
  public @Nullable String fetch(
      FileService.Pass pass, FileService.Shelf shelf, String digest, Path target)
      throws IOException {
    String found =
        call(
            Call.FIND,
            pass,
            out -> {
              out.writeUTF(shelf.name());
              out.writeUTF(digest);
            },
            in -> {
              long size = in.readLong();
              if (size < 0) {
                return "";
              }
              try (OutputStream file = Files.newOutputStream(target)) {
                return copyAndDigest(in, file, size);
              }
            });
    return found.isEmpty() ? null : found;
  }

  /** Calls {@link FileService#offer}. */
  public List<String> offer(FileService.Pass pass, boolean last, byte[] listing)
      throws IOException {
    String missing =
        call(
            Call.OFFER,
            pass,
            out -> {
              out.writeLong(listing.length);
              out.writeUTF(Boolean.toString(last));
              out.write(listing);
            },
            in -> in.readUTF());
    return missing.isEmpty() ? List.of() : List.of(missing.split(" "));
  }

  /** Sends the start of a file, as long as its entry says. */
  public void put(FileService.Pass pass, Entry entry, Path file) throws IOException {
    try (InputStream bytes = Files.newInputStream(file)) {
      call(
          Call.PUT,
          pass,
          out -> {
            out.writeLong(entry.size());
            out.writeUTF(entry.digest());
            copy(bytes, out, entry.size());
          },
          in -> in.readUTF());
    }
  }

  /** Calls {@link FileService#next}. */
  public FileService.Turn next(String worker) throws IOException {
    return call(
        Call.NEXT,
        new FileService.Pass("", 0, worker, ""),
        out -> {},
        in -> new FileService.Turn(in.readBoolean() ? task(in) : null, in.readBoolean()));
  }

  private static FileService.Task task(DataInputStream in) throws IOException {
    FileService.Task task =
        new FileService.Task(
            in.readUTF(),
            in.readInt(),
            in.readInt(),
            in.readInt(),
            in.readInt(),
            new ArrayList<>());
    for (int left = in.readInt(); left > 0; left--) {
      task.arguments().add(in.readUTF());
    }
    return task;
  }

  /** Calls {@link FileService#tell}. */
  public FileService.Heard tell(
      FileService.Pass pass, long offset, byte[] bytes, FileService.@Nullable Ending ending)
      throws IOException {
    return call(
        Call.TELL,
        pass,
        out -> {
          out.writeLong(bytes.length);
          out.writeLong(offset);
          out.writeBoolean(ending != null);
          if (ending != null) {
            out.writeInt(ending.exit());
            out.writeUTF(ending.reason());
          }
          out.write(bytes);
        },
        in ->
            new FileService.Heard(
                in.readLong(), in.readBoolean() ? in.readUTF() : null, in.readBoolean()));
  }

  /** Copies exactly so many bytes, and returns their SHA-256. */
  public static String copyAndDigest(InputStream in, OutputStream out, long size)
      throws IOException {
    MessageDigest digest = Digests.sha256();
    copy(new DigestInputStream(in, digest), out, size);
    return HexFormat.of().formatHex(digest.digest());
  }

  private static void copy(InputStream in, OutputStream out, long size) throws IOException {
    byte[] buffer = new byte[(int) Math.max(0, Math.min(PIECE, size))];
    for (long left = size; left > 0; ) {
      int count = in.read(buffer, 0, (int) Math.min(buffer.length, left));
      if (count < 0) {
        throw new EOFException("A file has ended " + left + " bytes early");
      }
      out.write(buffer, 0, count);
      left -= count;
    }
  }

  private synchronized <T> T call(
      Call call, FileService.Pass pass, Wire.Request request, Wire.Reply<T> reply)
      throws IOException {
    Connection open = connection != null ? connection : new Connection(dialer.dial());
    connection = null;
    try {
      open.out.writeUTF(call.name());
      open.out.writeUTF(pass.trial());
      open.out.writeInt(pass.rank());
      open.out.writeUTF(pass.pod());
      open.out.writeUTF(pass.attempt());
      request.write(open.out);
      open.out.flush();
      Wire.Refusal.check(open.in);
      T answer = reply.read(open.in);
      connection = open;
      return answer;
    } finally {
      if (connection == null) {
        open.socket.close();
      }
    }
  }

  /** The bytes that follow a call. */
  private static final class Body extends InputStream {
    private final InputStream in;
    private long left;

    Body(InputStream in, long size) {
      this.in = in;
      this.left = size;
    }

    @Override
    public int read() throws IOException {
      return left-- > 0 ? in.read() : -1;
    }

    @Override
    public int read(byte[] bytes, int from, int most) throws IOException {
      int count = left > 0 ? in.read(bytes, from, (int) Math.min(most, left)) : -1;
      left -= Math.max(0, count);
      return count;
    }
  }
}
