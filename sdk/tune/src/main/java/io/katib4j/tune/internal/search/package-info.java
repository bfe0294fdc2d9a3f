/** The search algorithms: our samplers, what Katib's own services do, and the check of a spec. */
@NullMarked
package io.katib4j.tune.internal.search;

import org.jspecify.annotations.NullMarked;
