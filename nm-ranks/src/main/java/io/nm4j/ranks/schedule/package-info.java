/** The collective algorithms, as rounds of messages. Independent of transport and threads. */
@NullMarked
package io.nm4j.ranks.schedule;

import org.jspecify.annotations.NullMarked;
