/** The commands of the command line, which drive the API. */
@NullMarked
package io.katib4j.tune.internal.command;

import org.jspecify.annotations.NullMarked;
