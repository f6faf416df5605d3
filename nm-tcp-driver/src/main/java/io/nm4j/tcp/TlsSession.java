package io.nm4j.tcp;

import java.security.Principal;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * What a finished TLS handshake leaves to its link.
 *
 * @param unread the bytes that were read beyond the handshake
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record TlsSession(SSLEngine engine, @Nullable Principal principal, byte[] binding, byte[] unread) {}
