/** The protocol of named services and their connections, on two tag spaces of a gate. */
@NullMarked
package io.nm4j.service;

import org.jspecify.annotations.NullMarked;
