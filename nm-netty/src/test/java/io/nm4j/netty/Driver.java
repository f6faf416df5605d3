package io.nm4j.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.nm4j.NodeConfig;
import java.util.List;
import java.util.Locale;

/** Each driver that carries a channel, with event loops that the tests share. */
@SuppressWarnings("ImmutableEnumChecker")
enum Driver implements BootstrapComboFactory<ServerBootstrap, Bootstrap> {
  SHM(NodeConfig.defaults().with("drivers", "shm, tcp")),
  TCP(NodeConfig.defaults().with("drivers", "tcp")),
  IBVERBS(NodeConfig.defaults().with("drivers", "ibverbs, tcp").with("ib.device", "soft"));

  final NodeConfig config;

  /** Apart, since two ends on one loop would use no driver. */
  final EventLoopGroup servers;

  final EventLoopGroup clients;

  Driver(NodeConfig config) {
    this.config = config;
    servers = group(2, config);
    clients = group(1, config);
  }

  static EventLoopGroup group(int threads, NodeConfig config) {
    return new MultiThreadIoEventLoopGroup(
        threads, new DefaultThreadFactory("test-loop", true), Nm4jIoHandler.newFactory(config));
  }

  /** The build without -Pfull runs long suites on one driver. */
  static List<Driver> forLongSuites() {
    return Boolean.getBoolean("full.size") ? List.of(values()) : List.of(SHM);
  }

  ServerBootstrap server() {
    return new ServerBootstrap().group(servers).channel(Nm4jServerSocketChannel.class);
  }

  Bootstrap client() {
    return new Bootstrap().group(clients).channel(Nm4jSocketChannel.class);
  }

  @Override
  public ServerBootstrap newServerInstance() {
    return server();
  }

  @Override
  public Bootstrap newClientInstance() {
    return client();
  }

  String driverName() {
    return name().toLowerCase(Locale.ROOT);
  }
}
