/**
 * The HTML report. Charts are drawn here, so that they show where scripts do not run; the scripts
 * only move and highlight what is there. A chart library would draw in the browser alone, and so
 * could replace none of this.
 */
@NullMarked
package io.katib4j.tune.internal.page;

import org.jspecify.annotations.NullMarked;
