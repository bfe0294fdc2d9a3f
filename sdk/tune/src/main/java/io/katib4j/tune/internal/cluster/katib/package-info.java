/** Katib: its Experiments and Trials, our suggestion service, and what holds them up. */
@NullMarked
package io.katib4j.tune.internal.cluster.katib;

import org.jspecify.annotations.NullMarked;
