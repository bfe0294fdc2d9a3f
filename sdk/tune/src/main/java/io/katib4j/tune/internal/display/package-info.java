/** Progress and results, as people see them. */
@NullMarked
package io.katib4j.tune.internal.display;

import org.jspecify.annotations.NullMarked;
