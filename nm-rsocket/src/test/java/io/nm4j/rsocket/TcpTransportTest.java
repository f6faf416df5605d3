package io.nm4j.rsocket;

import io.nm4j.NodeConfig;
import org.junit.jupiter.api.Tag;

@Tag("full")
class TcpTransportTest extends TransportKit {
  TcpTransportTest() {
    super("tcp", NodeConfig.defaults());
  }
}
