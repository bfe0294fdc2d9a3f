/**
 * Katib's DB manager and suggestion protocols behind a facade with no gRPC type in it. Training
 * code needs only {@code io.katib4j.Katib}; this package is for tools and tests that read or fake
 * the DB manager.
 */
@NullMarked
package io.katib4j.proto;

import org.jspecify.annotations.NullMarked;
