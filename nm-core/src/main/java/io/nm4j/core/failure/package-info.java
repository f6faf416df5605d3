/** Why an operation or a gate ended, in terms that the API turns into exceptions. */
@NullMarked
package io.nm4j.core.failure;

import org.jspecify.annotations.NullMarked;
