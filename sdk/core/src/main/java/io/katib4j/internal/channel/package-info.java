/** The one channel between a trial and its host, on every backend. */
@NullMarked
package io.katib4j.internal.channel;

import org.jspecify.annotations.NullMarked;
