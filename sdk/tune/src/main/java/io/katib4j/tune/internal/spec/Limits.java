package io.katib4j.tune.internal.spec;

import org.jspecify.annotations.Nullable;

/** The limits on one trial. */
public record Limits(int retries, @Nullable Long trialTimeoutMillis) {}
