/** Helpers for all of katib4j-tune. Nothing in or below this package is API. */
@NullMarked
package io.katib4j.tune.internal;

import org.jspecify.annotations.NullMarked;
