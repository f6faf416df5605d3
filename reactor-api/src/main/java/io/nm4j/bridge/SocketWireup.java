package io.nm4j.bridge;

import io.nm4j.Connection;
import io.nm4j.core.driver.Channels;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Turns a connected socket into a {@link Connection} between the nodes at its two ends, over the
 * best driver that both have. The node takes the socket over when the result is subscribed. Call,
 * subscribe and cancel in the node's loop, where the results are signalled too.
 */
@SuppressWarnings("exports") // Its callers read the engine's module themselves.
public interface SocketWireup {
  /**
   * An open connection.
   *
   * @param principal whom the peer's certificate named on the socket, if it showed one
   */
  record Opened(Connection connection, @Nullable Principal principal) {}

  /** The node's selector, for sockets that it has not been given yet. */
  Channels channels() throws IOException;

  /** Whether the settings let a server listen off loopback. */
  boolean mayServeOtherHosts();

  /** Is empty if the caller is refused or gives up. The node reports a refusal. */
  Mono<Opened> accept(SocketChannel socket);

  /** Fails as {@code Node.connect} does. Takes the name that a certificate must have. */
  Mono<Opened> connect(SocketChannel socket, String host);
}
