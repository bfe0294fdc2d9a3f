/**
 * Tuning: describe the search with {@link io.katib4j.tune.TuneSpec}, and run it with {@link
 * io.katib4j.tune.KatibClient}.
 */
@NullMarked
package io.katib4j.tune;

import org.jspecify.annotations.NullMarked;
