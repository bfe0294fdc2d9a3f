/** The backend that runs on Katib, and the only package that knows Kubernetes or images. */
@NullMarked
package io.katib4j.tune.internal.cluster;

import org.jspecify.annotations.NullMarked;
