/** What every backend provides, and the state that it reports. Nothing here knows any backend. */
@NullMarked
package io.katib4j.tune.internal.run;

import org.jspecify.annotations.NullMarked;
