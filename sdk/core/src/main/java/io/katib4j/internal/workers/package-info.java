/** The workers of one trial: how they meet, agree to stop, and end together. */
@NullMarked
package io.katib4j.internal.workers;

import org.jspecify.annotations.NullMarked;
