/** Benchmarks. Run them with {@code benchmarks/run}; docs/benchmarks.md has the method. */
@NullMarked
package io.katib4j.benchmarks;

import org.jspecify.annotations.NullMarked;
