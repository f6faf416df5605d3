package io.nm4j.core.driver;

import java.net.InetSocketAddress;
import java.security.Principal;
import org.jspecify.annotations.Nullable;

/**
 * What a connected link knows of its other end. Immutable.
 *
 * @param address null unless the link is a socket's
 * @param principal whom the peer's certificate names, if it showed one
 * @param binding a secret of this encrypted link that both ends have, and that one who relays
 *     between two links cannot make equal; empty if the link is not encrypted
 * @param mayBeProxied whether it was dialled at a fixed address, and so may pass a balancer that
 *     sends the next link elsewhere, or that ends a link which is idle
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record LinkPeer(
    @Nullable InetSocketAddress address,
    @Nullable Principal principal,
    byte[] binding,
    boolean mayBeProxied) {
  public static final LinkPeer UNKNOWN = new LinkPeer(null, null, new byte[0], false);
}
