/** Helpers for unit tests of training code and objectives. They use no network and no thread. */
@NullMarked
package io.katib4j.testing;

import org.jspecify.annotations.NullMarked;
