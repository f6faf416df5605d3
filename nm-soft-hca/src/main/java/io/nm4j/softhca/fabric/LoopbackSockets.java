package io.nm4j.softhca.fabric;

import io.nm4j.ffi.NioDescriptors;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.PacketCodec;
import io.nm4j.verbs.Gid;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's UDP socket, and one more for each group. Only the adapter's thread sends and
 * receives; joining and leaving happen under the adapter's monitor.
 */
final class LoopbackSockets implements AutoCloseable {
  private static final int SOCKET_BYTES = 4 << 20;
  private static final int BIND_ATTEMPTS = 64;

  /** The packets taken from one socket before due tasks are run. */
  private static final int BATCH = 64;

  final int port;
  private final boolean infiniband;
  private final Selector selector;
  private final DatagramChannel socket;
  private final Map<Gid, DatagramChannel> groups = new HashMap<>();
  private final ByteBuffer in = ByteBuffer.allocateDirect(PacketCodec.MAX_BYTES);
  private final ByteBuffer out = ByteBuffer.allocateDirect(PacketCodec.MAX_BYTES);

  LoopbackSockets(boolean infiniband) throws IOException {
    this.infiniband = infiniband;
    selector = NioDescriptors.openSelector();
    try {
      socket = bind(selector, infiniband ? LoopbackAddresses.LID_BASE : 0);
      port = socket.socket().getLocalPort();
    } catch (IOException e) {
      selector.close();
      throw e;
    }
  }

  void send(Packet packet) {
    InetSocketAddress to = LoopbackAddresses.destination(packet.route);
    if (to == null) {
      return;
    }
    PacketCodec.encode(packet, out);
    try {
      if (packet.route.isMulticast()) {
        socket.setOption(StandardSocketOptions.IP_MULTICAST_IF, loopback());
        socket.setOption(StandardSocketOptions.IP_MULTICAST_TTL, 0);
      }
      socket.send(out, to);
    } catch (IOException _) {
      // A packet that the kernel will not take is a lost one, which the transport deals with.
    }
  }

  /** Waits for packets for up to a time, or without end if it is negative, and delivers them. */
  void receive(Adapter adapter, long nanos) throws IOException {
    // An interrupt would otherwise end every wait at once.
    Thread.interrupted();
    if (nanos == 0) {
      selector.selectNow();
    } else {
      selector.select(nanos < 0 ? 0 : Math.ceilDiv(nanos, 1_000_000));
    }
    for (SelectionKey key : selector.selectedKeys()) {
      try {
        drain((DatagramChannel) key.channel(), (Gid) key.attachment(), adapter);
      } catch (ClosedChannelException _) {
        // The group has just been left.
      }
    }
    selector.selectedKeys().clear();
  }

  /** Ends a wait in {@link #receive}, or the next one. For any thread. */
  void wake() {
    selector.wakeup();
  }

  void join(Gid group, InetSocketAddress address) throws IOException {
    DatagramChannel member = DatagramChannel.open(StandardProtocolFamily.INET);
    try {
      member.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(address);
      NioDescriptors.closeOnExec(member);
      member.join(address.getAddress(), loopback());
      member.configureBlocking(false).register(selector, SelectionKey.OP_READ, group);
    } catch (IOException e) {
      member.close();
      throw e;
    }
    groups.put(group, member);
    wake();
  }

  void leave(Gid group) throws IOException {
    DatagramChannel member = groups.remove(group);
    if (member != null) {
      member.close();
      wake();
    }
  }

  @Override
  public void close() throws IOException {
    try (socket) {
      selector.close();
    }
  }

  private void drain(DatagramChannel channel, @Nullable Gid group, Adapter adapter)
      throws IOException {
    for (int i = 0;
        i < BATCH && channel.receive(in.clear()) instanceof InetSocketAddress from;
        i++) {
      Packet packet;
      try {
        var route = LoopbackAddresses.arrival(infiniband, from.getPort(), port, group);
        packet =
            from.getAddress().equals(LoopbackAddresses.HOST)
                ? PacketCodec.decode(route, in.flip())
                : null;
      } catch (OutOfMemoryError _) {
        // No state has changed, so the packet is a lost one.
        return;
      }
      if (packet == null) {
        adapter.receiveMalformed();
      } else {
        adapter.receive(packet);
      }
    }
  }

  private static DatagramChannel bind(Selector selector, int above) throws IOException {
    for (int attempt = 0; attempt < BIND_ATTEMPTS; attempt++) {
      DatagramChannel socket = DatagramChannel.open(StandardProtocolFamily.INET);
      try {
        socket.setOption(StandardSocketOptions.SO_RCVBUF, SOCKET_BYTES);
        socket.bind(new InetSocketAddress(LoopbackAddresses.HOST, 0));
        if (socket.socket().getLocalPort() > above) {
          NioDescriptors.closeOnExec(socket);
          socket.configureBlocking(false).register(selector, SelectionKey.OP_READ);
          return socket;
        }
      } catch (IOException e) {
        socket.close();
        throw e;
      }
      socket.close();
    }
    throw new IOException("the system offers no UDP port above " + above);
  }

  private static NetworkInterface loopback() throws IOException {
    NetworkInterface loopback = NetworkInterface.getByInetAddress(LoopbackAddresses.HOST);
    if (loopback == null) {
      throw new IOException("no interface has the address 127.0.0.1");
    }
    return loopback;
  }
}
