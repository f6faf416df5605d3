package io.nm4j.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.nm4j.NodeConfig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The servers, clients and event loops of one test. */
final class Ends implements AutoCloseable {
  static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  /** A recorder for each child whose handlers were added. */
  final BlockingQueue<Recorder> children = new LinkedBlockingQueue<>();

  private final List<EventLoopGroup> groups = new ArrayList<>();
  private final List<Channel> channels = new CopyOnWriteArrayList<>();

  EventLoopGroup group(int threads, NodeConfig config) {
    groups.add(Driver.group(threads, config));
    return groups.getLast();
  }

  ServerBootstrap server(NodeConfig config) {
    return new ServerBootstrap().group(group(1, config)).channel(Nm4jServerSocketChannel.class);
  }

  Bootstrap client(NodeConfig config) {
    return new Bootstrap().group(group(1, config)).channel(Nm4jSocketChannel.class);
  }

  Channel bind(ServerBootstrap server) {
    return bind(server, ANY_PORT);
  }

  Channel bind(ServerBootstrap server, SocketAddress address) {
    channels.add(
        server
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel child) {
                    Recorder recorder = new Recorder();
                    child.pipeline().addLast(recorder);
                    channels.add(child);
                    children.add(recorder);
                  }
                })
            .bind(address)
            .syncUninterruptibly()
            .channel());
    return channels.getLast();
  }

  Recorder connect(Bootstrap client, SocketAddress address) {
    Recorder recorder = new Recorder();
    channels.add(client.clone().handler(recorder).connect(address).syncUninterruptibly().channel());
    return recorder;
  }

  Recorder nextChild() {
    Recorder.until(() -> !children.isEmpty());
    return children.remove();
  }

  @Override
  public void close() {
    channels.stream()
        .filter(Channel::isOpen)
        .forEach(channel -> channel.close().syncUninterruptibly());
    groups.stream()
        .map(group -> group.shutdownGracefully(0, 30, TimeUnit.SECONDS))
        .toList()
        .forEach(done -> done.syncUninterruptibly());
  }
}
