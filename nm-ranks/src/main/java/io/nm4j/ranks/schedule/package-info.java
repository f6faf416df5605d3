/** The collective algorithms, as rounds of messages. They know no transport and no thread. */
@NullMarked
package io.nm4j.ranks.schedule;

import org.jspecify.annotations.NullMarked;
