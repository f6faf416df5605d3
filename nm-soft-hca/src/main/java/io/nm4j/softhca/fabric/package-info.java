/** What carries packets between software HCAs: loopback UDP, or a simulation. */
@NullMarked
package io.nm4j.softhca.fabric;

import org.jspecify.annotations.NullMarked;
