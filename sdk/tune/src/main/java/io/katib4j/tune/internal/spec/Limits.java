package io.katib4j.tune.internal.spec;

import org.jspecify.annotations.Nullable;

/** The limits on trials and on time that Katib itself has no field for. */
public record Limits(
    int retries, @Nullable Long trialTimeoutMillis, @Nullable Long timeBudgetMillis) {}
