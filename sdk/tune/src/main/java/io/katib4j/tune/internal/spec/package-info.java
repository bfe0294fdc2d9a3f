/**
 * An experiment's definition as plain records, and Katib's rules for it. The records' components
 * are part of the stored format.
 */
@NullMarked
package io.katib4j.tune.internal.spec;

import org.jspecify.annotations.NullMarked;
