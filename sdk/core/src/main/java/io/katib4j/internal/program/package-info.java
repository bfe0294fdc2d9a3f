/** A command as the objective: starting it, reading its metrics, and what it is given. */
@NullMarked
package io.katib4j.internal.program;

import org.jspecify.annotations.NullMarked;
