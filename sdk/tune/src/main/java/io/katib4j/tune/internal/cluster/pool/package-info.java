/** The client of a pool: a driver's pod and its workers, which need nothing but Kubernetes. */
@NullMarked
package io.katib4j.tune.internal.cluster.pool;

import org.jspecify.annotations.NullMarked;
