/** Kubernetes, on which an experiment runs in one of two ways: on Katib, or in a pool. */
@NullMarked
package io.katib4j.tune.internal.cluster;

import org.jspecify.annotations.NullMarked;
