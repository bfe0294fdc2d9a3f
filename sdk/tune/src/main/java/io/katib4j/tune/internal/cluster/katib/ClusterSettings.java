package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.internal.Address;
import io.katib4j.tune.ResumePolicy;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.kube.Login;

/**
 * The values of {@code ClusterOptions}.
 *
 * @param katibSuggestions whether the user wants Katib's own suggestion service
 */
public record ClusterSettings(
    Login login,
    Address dbManager,
    DeliverySettings delivery,
    boolean retain,
    ResumePolicy resumePolicy,
    boolean katibSuggestions) {}
