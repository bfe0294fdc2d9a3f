/** What is stored, in types of its own, so that a change to a working type cannot change it. */
@NullMarked
package io.katib4j.tune.internal.stored;

import org.jspecify.annotations.NullMarked;
