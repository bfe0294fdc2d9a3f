/** The search algorithms that run without a cluster. */
@NullMarked
package io.katib4j.tune.internal.search;

import org.jspecify.annotations.NullMarked;
