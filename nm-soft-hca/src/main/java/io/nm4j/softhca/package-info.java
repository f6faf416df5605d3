/**
 * A software HCA that holds its user to the rules of hardware. An adapter's monitor guards
 * everything that belongs to it: the verbs and the fabric both take it.
 */
@NullMarked
package io.nm4j.softhca;

import org.jspecify.annotations.NullMarked;
