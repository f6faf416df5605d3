/** The heap that a node may spend on what its peers send, and on what it keeps for them. */
@NullMarked
package io.nm4j.core.budget;

import org.jspecify.annotations.NullMarked;
