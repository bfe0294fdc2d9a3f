/** Getting a bundle to pods, through a volume or an image, and the pods that can read it. */
@NullMarked
package io.katib4j.tune.internal.cluster.delivery;

import org.jspecify.annotations.NullMarked;
