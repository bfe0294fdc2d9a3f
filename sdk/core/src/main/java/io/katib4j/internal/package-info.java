/** Helpers shared by Katib4j's modules. Not API: it can change in any release. */
@NullMarked
package io.katib4j.internal;

import org.jspecify.annotations.NullMarked;
