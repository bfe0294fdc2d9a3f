/**
 * The two backends that need no cluster. They share a scheduler, and differ in launcher and
 * archive.
 */
@NullMarked
package io.katib4j.tune.internal.local;

import org.jspecify.annotations.NullMarked;
