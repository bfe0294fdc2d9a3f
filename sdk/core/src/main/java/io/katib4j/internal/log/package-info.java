/** The point log: the one format of a trial's spool, the live view and the archive. */
@NullMarked
package io.katib4j.internal.log;

import org.jspecify.annotations.NullMarked;
