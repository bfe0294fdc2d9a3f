/** What is stored. StoredTypesTest pins every field, so that no change to a record alters it. */
@NullMarked
package io.katib4j.tune.internal.stored;

import org.jspecify.annotations.NullMarked;
