package io.katib4j.tune;

import io.katib4j.internal.Parameters;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.Ledger;
import java.util.Map;

/**
 * Parameters that an {@link Optimizer} wants tried. Immutable.
 *
 * <p>Each getter reads a parameter or a constant, as a {@code Trial}'s does, and throws {@link
 * IllegalArgumentException} if there is none of that name, it is inactive, or its value is not of
 * that type.
 */
public final class Proposal {
  final Ledger ledger;
  final TrialRecord trial;
  private final Parameters values;

  Proposal(Ledger ledger, TrialRecord trial) {
    this.ledger = ledger;
    this.trial = trial;
    this.values = ledger.study().values(trial.parameters());
  }

  /** Returns the name of its trial in the result. */
  public String name() {
    return trial.name();
  }

  /** Returns its place in the order of asking, from 1. */
  public int number() {
    return trial.number();
  }

  /** Returns every active parameter and constant as text, in the order they were declared. */
  public Map<String, String> parameters() {
    return values.asMap();
  }

  /** Returns whether it has a constant or an active parameter of that name. */
  public boolean has(String name) {
    return values.has(name);
  }

  /** Returns a number. */
  public double getDouble(String name) {
    return values.getDouble(name);
  }

  /** Returns a whole number. */
  public int getInt(String name) {
    return values.getInt(name);
  }

  /** Returns a whole number that may not fit an int. */
  public long getLong(String name) {
    return values.getLong(name);
  }

  /** Returns any value as text. */
  public String getString(String name) {
    return values.getString(name);
  }

  /** Returns a boolean. */
  public boolean getBoolean(String name) {
    return values.getBoolean(name);
  }

  /** Returns a constant of the enum {@code type}. */
  public <E extends Enum<E>> E getEnum(String name, Class<E> type) {
    return values.getEnum(name, type);
  }

  @Override
  public String toString() {
    return name() + parameters();
  }
}
