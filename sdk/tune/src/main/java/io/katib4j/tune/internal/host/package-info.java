/** The host's end of the channel, which keeps trials' points and shows them to the engine. */
@NullMarked
package io.katib4j.tune.internal.host;

import org.jspecify.annotations.NullMarked;
