/** Agents that describe a context to those who hold its key. */
@NullMarked
package io.nm4j.udconnect.query;

import org.jspecify.annotations.NullMarked;
