package io.nm4j;

import io.nm4j.core.Engine;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.gate.Introduction;
import io.nm4j.core.gate.Visits;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.wire.Contact;
import io.nm4j.flow.Signals;
import io.nm4j.service.FixedAddress;
import io.nm4j.tcp.TcpDriver;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Schedulers;

/** Who may reach a node at {@code nm4j://host:port}, and how it reaches others there. */
final class FixedAddresses {
  static final Setting<String> SECRET =
      Setting.text(
          "secret",
          "",
          "What a caller of nm4j://host:port and the node there must both have. Make it long and"
              + " random.");
  static final Setting<Boolean> INSECURE =
      Setting.flag(
          "insecure",
          "false",
          "Lets a node with no secret listen on a fixed tcp.port off loopback, and so admit whoever"
              + " reaches it.");

  private static final String DRIVER = "tcp";

  private FixedAddresses() {}

  /**
   * Opens the node's door, if it has a fixed port or a secret. Only before its loop is driven.
   *
   * @throws IllegalArgumentException if that would admit other hosts unasked
   */
  static void admit(Engine engine, Settings settings) {
    String secret = settings.get(SECRET);
    int port = settings.get(TcpDriver.PORT);
    if (!(engine.driver(DRIVER) instanceof TcpDriver tcp) || (port == 0 && secret.isEmpty())) {
      return;
    }
    if (secret.isEmpty() && !tcp.isLoopbackOnly() && !settings.get(INSECURE)) {
      throw new IllegalArgumentException(
          ("tcp.port is %d and tcp.address is not loopback, so whoever reaches that port would be"
                  + " admitted; set a secret, or set insecure=true to allow it")
              .formatted(port));
    }
    engine.openDoor(secret);
  }

  /** The URL of the node that is at an address, asked afresh for each subscription. */
  static Mono<NodeUrl> find(Node node, FixedAddress address) {
    return Mono.fromCallable(() -> resolve(address))
        .subscribeOn(Schedulers.boundedElastic())
        .flatMap(endpoints -> Mono.create(sink -> visit(node, address, endpoints, sink)));
  }

  /** Does all that may block. */
  private static List<byte[]> resolve(FixedAddress address) {
    Introduction.prepare();
    try {
      return Arrays.stream(InetAddress.getAllByName(address.host()))
          .map(ip -> TcpDriver.addressOf(new InetSocketAddress(ip, address.port())))
          .toList();
    } catch (UnknownHostException e) {
      throw new PeerLostException("cannot connect to " + address.node() + ": unknown host", e);
    }
  }

  private static void visit(
      Node node, FixedAddress address, List<byte[]> endpoints, MonoSink<NodeUrl> sink) {
    Engine engine = node.engine();
    String secret = node.settings().get(SECRET);
    Reply reply = new Reply(sink);
    engine
        .loop()
        .execute(() -> engine.visits().find(address.node(), DRIVER, endpoints, secret, reply));
  }

  private record Reply(MonoSink<NodeUrl> sink) implements Visits.Enquirer {
    @Override
    public void found(Contact contact) {
      guarded(() -> sink.success(new NodeUrl(contact)));
    }

    @Override
    public void failed(Failure why) {
      guarded(() -> sink.error(Failures.of(why)));
    }

    private static void guarded(Runnable signal) {
      try {
        signal.run();
      } catch (Throwable thrown) {
        Signals.report(thrown);
      }
    }
  }
}
