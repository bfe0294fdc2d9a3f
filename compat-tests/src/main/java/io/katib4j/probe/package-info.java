/** Programs that the compatibility matrix runs on each class path. They run on Java 11. */
@NullMarked
package io.katib4j.probe;

import org.jspecify.annotations.NullMarked;
