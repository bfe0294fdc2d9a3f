/** Not API. */
@NullMarked
package io.katib4j.proto.internal;

import org.jspecify.annotations.NullMarked;
