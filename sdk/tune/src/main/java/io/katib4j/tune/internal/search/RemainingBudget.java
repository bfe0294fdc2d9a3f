package io.katib4j.tune.internal.search;

/**
 * What is left of a search's budget.
 *
 * @param millis infinite with no time budget
 * @param spentMillis how long the search has run
 * @param rounds how many more trials each of those that run at once may be followed by
 */
public record RemainingBudget(double millis, long spentMillis, double rounds) {
  static final RemainingBudget ENDLESS = new RemainingBudget(Double.POSITIVE_INFINITY, 0, 1);
}
