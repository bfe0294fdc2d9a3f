package io.katib4j.internal.trial;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.GeneralSecurityException;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * A serialized objective in two parts: one for the experiment's Secret, and one that anybody may
 * read. A small objective is itself the secret part. A large one is encrypted, and its key is.
 */
public final class SealedObjective {
  /** Names the file of the secret part. */
  public static final String VARIABLE = "KATIB4J_SEAL";

  public static final int SMALL_BYTES = 64 << 10;

  public final byte[] secret;
  public final byte[] bundled;

  private SealedObjective(byte[] secret, byte[] bundled) {
    this.secret = secret;
    this.bundled = bundled;
  }

  public static SealedObjective ofSmall(byte[] objective) {
    return new SealedObjective(objective, new byte[0]);
  }

  /**
   * Encrypts an objective. The same salt gives the same bytes, which need not be uploaded again.
   * Without the salt, nobody can test a guess at what they hold.
   */
  public static SealedObjective ofLarge(byte[] objective, byte[] salt) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new DeflaterOutputStream(packed)) {
      out.write(objective);
    }
    byte[] plain = packed.toByteArray();
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(salt, mac.getAlgorithm()));
      byte[] key = mac.doFinal(plain);
      return new SealedObjective(key, cipher(Cipher.ENCRYPT_MODE, key).doFinal(plain));
    } catch (GeneralSecurityException e) {
      throw new IOException("This JVM cannot encrypt with AES-GCM: " + e, e);
    }
  }

  /** Returns the objective of two parts. */
  public static byte[] open(byte[] secret, byte[] bundled) throws IOException {
    if (bundled.length == 0) {
      return secret;
    }
    try (InputStream in =
        new InflaterInputStream(
            new ByteArrayInputStream(cipher(Cipher.DECRYPT_MODE, secret).doFinal(bundled)))) {
      return in.readAllBytes();
    } catch (GeneralSecurityException e) {
      throw new IOException(
          "The experiment's Secret does not open its objective. Start a new experiment.", e);
    }
  }

  /** A key follows from its one message, so the nonce may be fixed. */
  private static Cipher cipher(int mode, byte[] key) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(mode, new SecretKeySpec(key, "AES"), new GCMParameterSpec(128, new byte[12]));
    return cipher;
  }
}
