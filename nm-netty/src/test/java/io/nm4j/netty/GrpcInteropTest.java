package io.nm4j.netty;

import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.InternalNettyChannelBuilder;
import io.grpc.netty.InternalNettyServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.testing.integration.AbstractInteropTest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** gRPC's own tests of a transport. They are written for JUnit 4. */
@RunWith(Parameterized.class)
public class GrpcInteropTest extends AbstractInteropTest {
  private final Driver driver;
  private final Nm4jServerSocketChannel listener = new Nm4jServerSocketChannel();

  public GrpcInteropTest(Object driver) {
    this.driver = (Driver) driver;
  }

  @Parameterized.Parameters(name = "{0}")
  public static List<?> drivers() {
    return Driver.forLongSuites();
  }

  @Override
  protected ServerBuilder<?> getServerBuilder() {
    var server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .channelFactory(() -> listener)
            .bossEventLoopGroup(driver.servers)
            .workerEventLoopGroup(driver.servers)
            .maxInboundMessageSize(MAX_MESSAGE_SIZE);
    InternalNettyServerBuilder.setStatsEnabled(server, false);
    return server.addStreamTracerFactory(createCustomCensusTracerFactory());
  }

  @Override
  protected ManagedChannelBuilder<?> createChannelBuilder() {
    var client =
        NettyChannelBuilder.forAddress(listener.localAddress())
            .channelType(Nm4jSocketChannel.class, InetSocketAddress.class)
            .eventLoopGroup(driver.clients)
            .maxInboundMessageSize(MAX_MESSAGE_SIZE)
            .usePlaintext();
    InternalNettyChannelBuilder.setStatsEnabled(client, false);
    return client.intercept(createCensusStatsClientInterceptor());
  }

  /** Its 10 MiB calls take the software HCA some seconds on a busy machine. */
  @Override
  protected int operationTimeoutMillis() {
    return 60_000;
  }
}
