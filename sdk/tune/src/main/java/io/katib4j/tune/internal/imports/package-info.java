/** Reading exports back, ours and Optuna's. */
@NullMarked
package io.katib4j.tune.internal.imports;

import org.jspecify.annotations.NullMarked;
