package io.nm4j.rsocket;

import io.nm4j.NodeConfig;
import org.junit.jupiter.api.Tag;

@Tag("full")
class ShmTransportTest extends TransportKit {
  ShmTransportTest() {
    super("shm", NodeConfig.defaults());
  }
}
