/**
 * The reporter. A caller appends to a {@code Series} and returns; {@code Delivery} draws batches on
 * its own thread and hands them to a {@code Sink}. The first call runs through this package cold,
 * so that path uses no lambda, stream or regular expression. Not API.
 */
@NullMarked
package io.katib4j.internal.report;

import org.jspecify.annotations.NullMarked;
