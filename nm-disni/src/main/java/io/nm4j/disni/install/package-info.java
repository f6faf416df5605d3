/** Installs the provider, and replacements for DiSNI's native helper classes. */
@NullMarked
package io.nm4j.disni.install;

import org.jspecify.annotations.NullMarked;
