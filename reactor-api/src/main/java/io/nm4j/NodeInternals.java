package io.nm4j;

import io.nm4j.bridge.NodeAccess;
import io.nm4j.bridge.SocketWireup;
import io.nm4j.core.Engine;
import io.nm4j.core.Platform;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.wire.Contact;
import io.nm4j.service.FixedAddress;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;

/** The implementation of {@link NodeAccess}. */
final class NodeInternals extends NodeAccess {
  @Override
  public <T> T setting(NodeConfig config, String name, Class<T> type) {
    return type.cast(config.resolve().get(SettingCatalog.named(name)));
  }

  @Override
  public Endpoint endpoint(Gate gate) {
    return gate.endpoint();
  }

  @Override
  public void requireUsable(MemorySegment segment, boolean written) {
    IllegalArgumentException refusal = Failures.ofSegment(segment, written);
    if (refusal != null) {
      throw refusal;
    }
  }

  @Override
  public SocketWireup socketWireup(Node node) {
    return new SocketHandover(node);
  }

  @Override
  public long trySendBytes(Connection connection, MemorySegment[] parts) {
    return connection.trySendBytes(parts);
  }

  @Override
  public Throwable exception(Failure failure) {
    return Failures.of(failure);
  }

  @Override
  public Engine wholeEngine(Node node) {
    return node.engine();
  }

  @Override
  public Settings settings(NodeConfig config) {
    return config.resolve();
  }

  @Override
  public Node open(Settings settings) {
    return Node.open(settings);
  }

  @Override
  public Node openThreadless(Settings settings, Platform platform, Consumer<Engine> add) {
    return new Node(settings, platform, add);
  }

  @Override
  public Mono<Contact> resolve(Node node, FixedAddress address) {
    return FixedAddresses.resolve(node, address);
  }
}
