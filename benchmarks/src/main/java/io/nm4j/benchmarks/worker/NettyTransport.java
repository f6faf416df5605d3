package io.nm4j.benchmarks.worker;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.nm4j.netty.Nm4jIoHandler;
import io.nm4j.netty.Nm4jServerSocketChannel;
import io.nm4j.netty.Nm4jSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;

/** All that differs between one Netty program on nm4j, on epoll's TCP and on a domain socket. */
record NettyTransport(
    EventLoopGroup group,
    Class<? extends ServerChannel> server,
    Class<? extends Channel> client,
    SocketAddress toBind) {
  static NettyTransport named(String name) {
    var group =
        new MultiThreadIoEventLoopGroup(
            1, name.equals("nm4j") ? Nm4jIoHandler.newFactory() : EpollIoHandler.newFactory());
    var anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    return switch (name) {
      case "nm4j" ->
          new NettyTransport(
              group, Nm4jServerSocketChannel.class, Nm4jSocketChannel.class, anyPort);
      case "epoll" ->
          new NettyTransport(
              group, EpollServerSocketChannel.class, EpollSocketChannel.class, anyPort);
      case "domain" ->
          new NettyTransport(
              group,
              EpollServerDomainSocketChannel.class,
              EpollDomainSocketChannel.class,
              new DomainSocketAddress(
                  System.getenv("TMPDIR") + "/" + ProcessHandle.current().pid()));
      default -> throw new IllegalArgumentException("there is no transport " + name);
    };
  }

  static String encode(SocketAddress bound) {
    return bound instanceof InetSocketAddress inet
        ? Integer.toString(inet.getPort())
        : bound.toString();
  }

  static SocketAddress decode(String address) {
    return address.startsWith("/")
        ? new DomainSocketAddress(address)
        : new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(address));
  }
}
