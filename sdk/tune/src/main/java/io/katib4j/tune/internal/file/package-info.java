/** A search as one file: its keys, which are also the flags of {@code katib4j tune}. */
@NullMarked
package io.katib4j.tune.internal.file;

import org.jspecify.annotations.NullMarked;
