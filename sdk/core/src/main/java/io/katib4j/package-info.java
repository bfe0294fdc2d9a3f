/**
 * What training code uses: {@link io.katib4j.Katib} to report, {@link io.katib4j.Trial} to tune.
 */
@NullMarked
package io.katib4j;

import org.jspecify.annotations.NullMarked;
