/** What BlockHound loads by itself, if a program uses it. */
@NullMarked
package io.nm4j.blockhound;

import org.jspecify.annotations.NullMarked;
