/** What the command line prints, asks and exits with. The commands lie beside the API they use. */
@NullMarked
package io.katib4j.tune.internal.cli;

import org.jspecify.annotations.NullMarked;
