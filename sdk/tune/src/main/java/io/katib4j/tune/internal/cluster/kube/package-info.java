/** Talking to Kubernetes: logins, requests, watches, and views of its own kinds. */
@NullMarked
package io.katib4j.tune.internal.cluster.kube;

import org.jspecify.annotations.NullMarked;
