/** Nodes with no sockets or threads, for testing how a program takes faults. */
@NullMarked
package io.nm4j.test;

import org.jspecify.annotations.NullMarked;
