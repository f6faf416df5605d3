/** How a rank talks to the launcher that started it: PMI-1 and PMIx. */
@NullMarked
package io.nm4j.ranks.launcher;

import org.jspecify.annotations.NullMarked;
