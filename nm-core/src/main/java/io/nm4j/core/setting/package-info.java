/** Settings: each declared once, and read as people type them. */
@NullMarked
package io.nm4j.core.setting;

import org.jspecify.annotations.NullMarked;
