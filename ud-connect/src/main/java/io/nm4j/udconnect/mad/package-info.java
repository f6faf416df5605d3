/** Management transactions: requests that are sent again until an agent answers. */
@NullMarked
package io.nm4j.udconnect.mad;

import org.jspecify.annotations.NullMarked;
