package io.katib4j.tune.internal.porter;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Threads;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * Connections between a trial's pod and its host, made from the files of the experiment's Secret.
 * They are TLS. The pod trusts only the host's certificate, and then shows the token.
 */
public final class TlsConnections {
  /** Where pods have the Secret's files. */
  public static final String FOLDER = "/etc/katib4j-secret";

  public static final String ADDRESS = "address";
  public static final String TOKEN = "token";
  public static final String CERTIFICATE = "certificate";

  /** The certificate's key, which only the host is given. */
  public static final String KEY = "key";

  /**
   * For a JVM at either end. Only compiled code has the processor's AES and SHA, so those are
   * compiled early.
   */
  public static final List<String> JVM_OPTIONS =
      List.of(
          "-XX:CompileCommand=quiet",
          "-XX:CompileCommand=CompileThresholdScaling,com.sun.crypto.provider.*::*,0.02",
          "-XX:CompileCommand=CompileThresholdScaling,sun.security.provider.DigestBase::*,0.02",
          "-XX:Tier4InvocationThreshold=20000",
          "-XX:Tier4MinInvocationThreshold=2400",
          "-XX:Tier4CompileThreshold=60000");

  private static final int GREETING_MILLIS = 10_000;
  private static final Duration LONGEST_WRITE = Duration.ofSeconds(60);

  /** What a connection is for. */
  public enum Use {
    CHANNEL,
    FILES
  }

  private final Path secret;
  private byte[] certificate = new byte[0];
  private @Nullable SSLSocketFactory factory;

  public TlsConnections(Path secret) {
    this.secret = secret;
  }

  /**
   * Connects to the host. The Secret is read anew, since a host that is restored may have changed
   * it.
   */
  public Socket dial(Use use, int answerMillis) throws IOException {
    String address = Files.readString(secret.resolve(ADDRESS));
    int colon = address.lastIndexOf(':');
    if (colon < 0) {
      throw new IOException("it has no address yet");
    }
    SSLSocketFactory tls = factory();
    String host = address.substring(0, colon);
    Socket plain =
        Wire.connect(
            new Impatient(), host, Integer.parseInt(address.substring(colon + 1)), GREETING_MILLIS);
    try {
      SSLSocket socket = modern(tls.createSocket(plain, null, plain.getPort(), true));
      ByteArrayOutputStream greeting = new ByteArrayOutputStream();
      greeting.write(Files.readAllBytes(secret.resolve(TOKEN)));
      greeting.write(use == Use.CHANNEL ? 1 : 0);
      greeting.writeTo(socket.getOutputStream());
      socket.setSoTimeout(answerMillis);
      return socket;
    } catch (IOException e) {
      plain.close();
      throw e;
    }
  }

  /** Serves a connection as the host, unless its caller lacks the token. */
  public void serve(Socket plain, String key, Host host, FileService fileService)
      throws IOException {
    int patience = plain.getSoTimeout();
    plain.setSoTimeout(GREETING_MILLIS);
    SSLSocket socket = modern(factory().createSocket(plain, null, true));
    byte[] token = Files.readAllBytes(secret.resolve(TOKEN));
    if (MessageDigest.isEqual(token, socket.getInputStream().readNBytes(token.length))) {
      int use = socket.getInputStream().read();
      socket.setSoTimeout(patience);
      if (use == 1) {
        Wire.serve(socket, key, host, null);
      } else {
        FileServiceWire.serve(socket, fileService);
      }
    }
  }

  private static SSLSocket modern(Socket socket) {
    SSLSocket tls = (SSLSocket) socket;
    tls.setEnabledProtocols(new String[] {"TLSv1.3"});
    tls.setEnabledCipherSuites(new String[] {"TLS_AES_128_GCM_SHA256"});
    return tls;
  }

  private synchronized SSLSocketFactory factory() throws IOException {
    byte[] now = Files.readAllBytes(secret.resolve(CERTIFICATE));
    SSLSocketFactory known = factory;
    if (known == null || !Arrays.equals(now, certificate)) {
      try {
        known = context(now).getSocketFactory();
      } catch (GeneralSecurityException e) {
        throw new IOException("The experiment's Secret is damaged: " + e, e);
      }
      factory = known;
      certificate = now;
    }
    return known;
  }

  private SSLContext context(byte[] encoded) throws GeneralSecurityException, IOException {
    Certificate hosts =
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(encoded));
    // It never leaves the heap, and the default type would spend a second on its password.
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    store.setCertificateEntry("trusted", hosts);
    KeyManager[] own = new KeyManager[0];
    if (Files.exists(secret.resolve(KEY))) {
      store.setKeyEntry(
          "own",
          KeyFactory.getInstance("EC")
              .generatePrivate(new PKCS8EncodedKeySpec(Files.readAllBytes(secret.resolve(KEY)))),
          new char[0],
          new Certificate[] {hosts});
      KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
      keys.init(store, new char[0]);
      own = keys.getKeyManagers();
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("SunX509");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLSv1.3");
    context.init(own, trust.getTrustManagers(), null);
    return context;
  }

  /**
   * A socket whose writes are bounded too. One to a lost node would block for a quarter of an hour.
   */
  private static final class Impatient extends Socket {
    private volatile long writingSince;

    Impatient() {
      super(java.net.Proxy.NO_PROXY);
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
      Threads.daemon("katib4j-line", this::watch);
      return new FilterOutputStream(super.getOutputStream()) {
        @Override
        public void write(byte[] bytes, int from, int count) throws IOException {
          writingSince = System.nanoTime();
          try {
            out.write(bytes, from, count);
          } finally {
            writingSince = 0;
          }
        }
      };
    }

    private void watch() {
      while (!isClosed()) {
        LockSupport.parkNanos(LONGEST_WRITE.toNanos() / 6);
        long since = writingSince;
        try {
          if (since != 0 && Clock.SYSTEM.passed(since, LONGEST_WRITE)) {
            close();
          }
        } catch (IOException e) {
          return;
        }
      }
    }
  }
}
