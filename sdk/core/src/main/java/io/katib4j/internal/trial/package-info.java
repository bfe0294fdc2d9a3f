/** A trial as it runs, in any backend, and the main class of a trial's JVM. Not API. */
@NullMarked
package io.katib4j.internal.trial;

import org.jspecify.annotations.NullMarked;
