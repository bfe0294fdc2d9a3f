/**
 * What runs in a trial's pod before it has a bundle. It travels in the experiment's Secret, so it
 * uses only the JDK and {@link io.katib4j.tune.internal.porter.Porter#classes}.
 */
@NullMarked
package io.katib4j.tune.internal.porter;

import org.jspecify.annotations.NullMarked;
