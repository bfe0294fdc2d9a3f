/**
 * Deeplearning4j listeners that report to Katib. Start with {@link io.katib4j.dl4j.KatibListener}.
 */
@NullMarked
package io.katib4j.dl4j;

import org.jspecify.annotations.NullMarked;
