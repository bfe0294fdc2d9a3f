/** Packs an objective, its class path and its files into what a trial's JVM starts from. */
@NullMarked
package io.katib4j.tune.internal.bundle;

import org.jspecify.annotations.NullMarked;
