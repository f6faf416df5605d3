/** What a transport gives the engine, and what it gets from it. */
@NullMarked
package io.nm4j.core.driver;

import org.jspecify.annotations.NullMarked;
