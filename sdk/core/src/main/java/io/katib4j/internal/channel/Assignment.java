package io.katib4j.internal.channel;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One worker's part in one attempt, as a trial's JVM hears it from its {@link Parent}. */
public final class Assignment {
  public final String trial;

  /** The trial's values, in their coded form. */
  public final List<String> arguments;

  public final Path output;

  /** The folder in which it finds the shipped files. */
  public final Path bundle;

  /** The experiment's seed. */
  public long seed;

  public int repeat;
  public int rank;

  /** The attempt's number, or 0 if it is to be had from {@link Host#begin}. */
  public int attempt;

  /** For that call, how many pods of this rank have failed. */
  public int failures;

  /** What the workers that run together have in common. */
  public String rendezvous = "";

  /** Whether the JVM may ask for another after it. */
  public boolean reused;

  public Assignment(String trial, List<String> arguments, Path output, Path bundle) {
    this.trial = trial;
    this.arguments = arguments;
    this.output = output;
    this.bundle = bundle;
  }

  static Assignment read(DataInputStream in) throws IOException {
    Assignment read =
        new Assignment(
            in.readUTF(), new ArrayList<>(), Path.of(in.readUTF()), Path.of(in.readUTF()));
    for (int left = in.readInt(); left > 0; left--) {
      read.arguments.add(in.readUTF());
    }
    read.seed = in.readLong();
    read.repeat = in.readInt();
    read.rank = in.readInt();
    read.attempt = in.readInt();
    read.failures = in.readInt();
    read.rendezvous = in.readUTF();
    read.reused = in.readBoolean();
    return read;
  }

  void write(DataOutputStream out) throws IOException {
    out.writeUTF(trial);
    out.writeUTF(output.toString());
    out.writeUTF(bundle.toString());
    out.writeInt(arguments.size());
    for (String argument : arguments) {
      out.writeUTF(argument);
    }
    out.writeLong(seed);
    out.writeInt(repeat);
    out.writeInt(rank);
    out.writeInt(attempt);
    out.writeInt(failures);
    out.writeUTF(rendezvous);
    out.writeBoolean(reused);
  }
}
