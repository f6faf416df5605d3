package io.nm4j.rsocket;

import io.nm4j.NodeConfig;
import org.junit.jupiter.api.Tag;

@Tag("full")
class SoftHcaTransportTest extends TransportKit {
  SoftHcaTransportTest() {
    super("ibverbs", NodeConfig.defaults().with("ib.device", "soft"));
  }
}
