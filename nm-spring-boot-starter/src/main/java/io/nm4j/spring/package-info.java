/**
 * Spring Boot's auto-configuration of nm4j. Its properties are the interface, and not these
 * classes.
 */
@NullMarked
package io.nm4j.spring;

import org.jspecify.annotations.NullMarked;
