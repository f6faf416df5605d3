/** Gates: how each is found, connected, proven and ended. */
@NullMarked
package io.nm4j.core.gate;

import org.jspecify.annotations.NullMarked;
