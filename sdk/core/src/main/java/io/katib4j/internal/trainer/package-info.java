/** Keeps the status of a Kubeflow Trainer job up to date. */
@NullMarked
package io.katib4j.internal.trainer;

import org.jspecify.annotations.NullMarked;
