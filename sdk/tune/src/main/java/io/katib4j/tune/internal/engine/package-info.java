/**
 * The rules of an experiment: what to try next, when to end, how a trial went and which is best.
 * Nothing here knows of threads, files or Kubernetes.
 */
@NullMarked
package io.katib4j.tune.internal.engine;

import org.jspecify.annotations.NullMarked;
