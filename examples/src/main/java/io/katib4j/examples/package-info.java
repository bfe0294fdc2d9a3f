/** Example programs. Run one with {@code -Dexample=NAME}, as the README shows. */
@NullMarked
package io.katib4j.examples;

import org.jspecify.annotations.NullMarked;
