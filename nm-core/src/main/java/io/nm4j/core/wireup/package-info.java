/** Gets a gate its link: dialling, the handshake, and the look-up of fixed addresses. */
@NullMarked
package io.nm4j.core.wireup;

import org.jspecify.annotations.NullMarked;
