/**
 * A software HCA that enforces the rules of real hardware. An adapter's monitor guards everything
 * that belongs to it: the verbs and the fabric both take it.
 */
@NullMarked
package io.nm4j.softhca;

import org.jspecify.annotations.NullMarked;
