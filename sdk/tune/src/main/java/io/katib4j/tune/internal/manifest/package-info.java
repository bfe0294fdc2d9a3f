/** Reading and checking Experiment manifests, with no cluster. */
@NullMarked
package io.katib4j.tune.internal.manifest;

import org.jspecify.annotations.NullMarked;
