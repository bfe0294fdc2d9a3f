package io.katib4j.compat.cluster;

import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The contract on Katib, with our suggestion service. */
@Execution(ExecutionMode.CONCURRENT)
class KatibBackendIT extends ClusterContract {
  KatibBackendIT() {
    super("own", false);
  }
}
