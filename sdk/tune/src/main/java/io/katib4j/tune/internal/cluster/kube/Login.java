package io.katib4j.tune.internal.cluster.kube;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where to log in. A null part comes from the environment. */
public record Login(
    @Nullable Path kubeconfig, @Nullable String context, @Nullable String namespace) {}
