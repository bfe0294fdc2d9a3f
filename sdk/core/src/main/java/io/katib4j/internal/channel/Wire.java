package io.katib4j.internal.channel;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.log.PointLog;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.MessageDigest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The calls of a {@link Host} or {@link Parent} over TCP, one at a time. Each starts with a key.
 */
public final class Wire implements Host, Parent, AutoCloseable {
  /** How long a host may take to answer. */
  public static final int ANSWER_MILLIS = 10_000;

  private static final int CONNECT_MILLIS = 2_000;
  private static final int VERSION = 0x4b344a03;

  private static final int LONGEST_REASON = 1_000;

  private enum Call {
    BEGIN,
    SEND,
    MEET,
    NEXT,
    STOP,
    ENDED
  }

  private final Dialer dialer;
  private final String key;
  private volatile @Nullable Connection connection;

  /** Connects when it is first used, and again after each failure. */
  public Wire(Dialer dialer, String key) {
    this.dialer = dialer;
    this.key = key;
  }

  /** Connects a new socket, whose reads wait that long, or with 0 for good. */
  public static Socket connect(Socket socket, String host, int port, int answerMillis)
      throws IOException {
    try {
      socket.connect(new InetSocketAddress(host, port), CONNECT_MILLIS);
      socket.setSoTimeout(answerMillis);
      socket.setTcpNoDelay(true);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  /**
   * Answers the calls on a connection until it ends, or proves to be no trial's of this experiment.
   */
  public static void serve(Socket socket, String key, Host host, @Nullable Parent parent)
      throws IOException {
    Connection peer = new Connection(socket);
    DataInputStream in = peer.in;
    DataOutputStream out = peer.out;
    while (in.readInt() == VERSION
        && MessageDigest.isEqual(in.readUTF().getBytes(UTF_8), key.getBytes(UTF_8))) {
      try {
        answer(constant(Call.class, in), in, out, host, parent);
      } catch (Refusal e) {
        e.writeTo(out);
      }
      out.flush();
    }
  }

  private static void answer(
      Call call, DataInputStream in, DataOutputStream out, Host host, @Nullable Parent parent)
      throws IOException {
    if (call == Call.BEGIN) {
      Welcome welcome = host.begin(in.readUTF(), in.readUTF(), in.readInt());
      out.writeUTF("");
      out.writeInt(welcome.attempt);
      out.writeBoolean(welcome.first);
      out.writeInt(welcome.exit);
      out.writeUTF(welcome.reason);
    } else if (call == Call.SEND) {
      Receipt receipt =
          host.send(
              new Parcel(
                  in.readUTF(),
                  in.readUTF(),
                  in.readInt(),
                  in.readLong(),
                  block(in),
                  in.readLong(),
                  in.readLong()));
      out.writeUTF("");
      out.writeLong(receipt.held);
      out.writeUTF(receipt.word.name());
    } else if (call == Call.MEET) {
      String notice = host.meet(in.readUTF(), in.readUTF());
      out.writeUTF("");
      out.writeUTF(notice);
    } else if (parent == null) {
      throw new IOException("Only the parent of a JVM answers " + call);
    } else if (call == Call.NEXT) {
      Assignment next = parent.next(in.readInt());
      out.writeUTF("");
      out.writeBoolean(next != null);
      if (next != null) {
        next.write(out);
      }
    } else {
      if (call == Call.ENDED) {
        parent.ended(in.readInt(), in.readUTF(), in.readLong());
      }
      out.writeUTF("");
      out.writeBoolean(parent.isToStop());
    }
  }

  @Override
  public Welcome begin(String trial, String id, int failures) throws IOException {
    return call(
        Call.BEGIN,
        out -> {
          out.writeUTF(trial);
          out.writeUTF(id);
          out.writeInt(failures);
        },
        in -> new Welcome(in.readInt(), in.readBoolean(), in.readInt(), in.readUTF()));
  }

  @Override
  public Receipt send(Parcel parcel) throws IOException {
    return call(
        Call.SEND,
        out -> {
          out.writeUTF(parcel.trial);
          out.writeUTF(parcel.id);
          out.writeInt(parcel.edition);
          out.writeLong(parcel.offset);
          out.writeInt(parcel.bytes.length);
          out.write(parcel.bytes);
          out.writeLong(parcel.judged);
          out.writeLong(parcel.reached);
        },
        in -> new Receipt(in.readLong(), constant(Word.class, in)));
  }

  @Override
  public String meet(String rendezvous, String notice) throws IOException {
    return call(
        Call.MEET,
        out -> {
          out.writeUTF(rendezvous);
          out.writeUTF(notice);
        },
        in -> in.readUTF());
  }

  @Override
  public @Nullable Assignment next(int done) throws IOException {
    return call(
            Call.NEXT,
            out -> out.writeInt(done),
            in -> Optional.ofNullable(in.readBoolean() ? Assignment.read(in) : null))
        .orElse(null);
  }

  @Override
  public boolean isToStop() throws IOException {
    return call(Call.STOP, out -> {}, in -> in.readBoolean());
  }

  @Override
  public void ended(int exit, String reason, long objectiveMillis) throws IOException {
    call(
        Call.ENDED,
        out -> {
          out.writeInt(exit);
          out.writeUTF(reason);
          out.writeLong(objectiveMillis);
        },
        in -> in.readBoolean());
  }

  /** Fails a call in flight. A thread that waits on a socket would delay exit by 300 ms. */
  @Override
  public void close() {
    Connection open = connection;
    connection = null;
    try {
      if (open != null) {
        open.socket.close();
      }
    } catch (IOException e) {
      // It is of no more use either way.
    }
  }

  private synchronized <T> T call(Call call, Request request, Reply<T> reply) throws IOException {
    try {
      Connection open = connect();
      open.out.writeInt(VERSION);
      open.out.writeUTF(key);
      open.out.writeUTF(call.name());
      request.write(open.out);
      open.out.flush();
      Refusal.check(open.in);
      return reply.read(open.in);
    } catch (IOException e) {
      close();
      throw e instanceof Refusal ? (Refusal) e : new IOException(e.toString(), e);
    }
  }

  private Connection connect() throws IOException {
    Connection open = connection;
    if (open == null) {
      open = new Connection(dialer.dial());
      connection = open;
    }
    return open;
  }

  private static byte[] block(DataInputStream in) throws IOException {
    int length = in.readInt();
    if (length < 0 || length > PointLog.BLOCK) {
      throw new IOException("A parcel of " + length + " bytes is beyond the limit");
    }
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    return bytes;
  }

  private static <E extends Enum<E>> E constant(Class<E> type, DataInputStream in)
      throws IOException {
    try {
      return Enum.valueOf(type, in.readUTF());
    } catch (IllegalArgumentException e) {
      throw new IOException("The other side speaks another protocol", e);
    }
  }

  /** A host has heard a call and cannot do it. Its message goes back to the trial. */
  public static final class Refusal extends IOException {
    private static final long serialVersionUID = 1L;

    public Refusal(String message) {
      super(message);
    }

    /** Throws if the answer that comes next is a refusal. */
    public static void check(DataInputStream in) throws IOException {
      String reason = in.readUTF();
      if (!reason.isEmpty()) {
        throw new Refusal(reason);
      }
    }

    public void writeTo(DataOutputStream out) throws IOException {
      String reason = String.valueOf(getMessage());
      out.writeUTF(reason.substring(0, Math.min(reason.length(), LONGEST_REASON)));
    }
  }

  /** Opens a connection to the host. */
  public interface Dialer {
    Socket dial() throws IOException;
  }

  /** A socket with its buffers. */
  public static final class Connection {
    public final Socket socket;
    public final DataInputStream in;
    public final DataOutputStream out;

    public Connection(Socket socket) throws IOException {
      this.socket = socket;
      this.in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
      this.out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
    }
  }

  /** Writes a call. */
  public interface Request {
    void write(DataOutputStream out) throws IOException;
  }

  /** Reads its answer. */
  public interface Reply<T> {
    T read(DataInputStream in) throws IOException;
  }
}
