/** The program that the nm4j tool records to make the ranks' AOT cache. */
@NullMarked
package io.nm4j.ranks.training;

import org.jspecify.annotations.NullMarked;
