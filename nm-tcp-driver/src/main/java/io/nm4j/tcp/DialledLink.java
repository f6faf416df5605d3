package io.nm4j.tcp;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;

import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.PendingLink;
import io.nm4j.core.time.Timers;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Set;

/**
 * The dialler's side of a link: it connects twice, greets, and from then on stands for the {@link
 * TcpLink} that the two connections make. Owned by the engine.
 */
final class DialledLink extends PendingLink {
  private final Links links;
  private final Timers timers;
  private final Set<DialledLink> unfinished;
  private final Connection packets;
  private final Connection sentinel;
  private final LinkListener listener;

  /** Stays in {@code unfinished} until {@code links} has taken its connections over. */
  DialledLink(
      Links links,
      Timers timers,
      Set<DialledLink> unfinished,
      Connection packets,
      Connection sentinel,
      LinkListener listener) {
    this.links = links;
    this.timers = timers;
    this.unfinished = unfinished;
    this.packets = packets;
    this.sentinel = sentinel;
    this.listener = listener;
  }

  /** Starts to connect. On failure the caller closes this link. */
  void connect(InetSocketAddress peer, long id) throws IOException {
    unfinished.add(this);
    connect(packets, peer, new Greeting(Greeting.VERSION, false, id));
    connect(sentinel, peer, new Greeting(Greeting.VERSION, true, id));
  }

  private void connect(Connection connection, InetSocketAddress peer, Greeting greeting)
      throws IOException {
    connection.channel.connect(peer);
    connection.await(OP_CONNECT, () -> attempt(() -> greetIfConnected(connection, greeting)));
    greetIfConnected(connection, greeting);
  }

  @Override
  protected void giveUp() {
    unfinished.remove(this);
    packets.close();
    sentinel.close();
  }

  private void greetIfConnected(Connection connection, Greeting greeting) throws IOException {
    if (connection.channel.finishConnect()) {
      connection.greet(greeting);
      connection.await(greeting.sentinel() ? 0 : OP_READ, () -> attempt(() -> finish(greeting)));
    }
  }

  private void finish(Greeting ours) throws IOException {
    Greeting answer = packets.readGreeting();
    if (answer == null) {
      return;
    }
    if (answer.version() != ours.version()) {
      throw new ProtocolException(
          "the peer's tcp version is %d and ours is %d; use one release of nm4j on both sides"
              .formatted(answer.version(), ours.version()));
    }
    if (!answer.equals(ours) || !sentinel.channel.isConnected()) {
      throw new ProtocolException("what answers there is not an nm4j node");
    }
    unfinished.remove(this);
    TcpLink link = new TcpLink(links, timers, packets, sentinel);
    standFor(link);
    link.start(listener);
    listener.connected();
  }

  private void attempt(Step step) {
    try {
      step.run();
    } catch (IOException e) {
      close();
      listener.lost(Connection.reason(e));
    }
  }

  private interface Step {
    void run() throws IOException;
  }
}
