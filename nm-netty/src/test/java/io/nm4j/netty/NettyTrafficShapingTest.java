package io.nm4j.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.TrafficShapingHandlerTest;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/** Apart from {@link NettySuiteTest}, because this class of Netty's can run only once in a JVM. */
@Tag("full")
@ExtendWith(LeakCheck.class)
class NettyTrafficShapingTest extends TrafficShapingHandlerTest {
  @Override
  protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
    return List.of(Driver.values());
  }

  @Override
  protected List<ByteBufAllocator> newAllocators() {
    return List.of(ByteBufAllocator.DEFAULT);
  }
}
