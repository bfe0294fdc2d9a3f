/** What the trials of an experiment teach: which parameters matter, and what to change. */
@NullMarked
package io.katib4j.tune.internal.analysis;

import org.jspecify.annotations.NullMarked;
