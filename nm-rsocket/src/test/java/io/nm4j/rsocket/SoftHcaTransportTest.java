package io.nm4j.rsocket;

import org.junit.jupiter.api.Tag;

@Tag("full")
class SoftHcaTransportTest extends TransportKit {
  SoftHcaTransportTest() {
    super("ibverbs", NO_SPIN.with("ib.device", "soft"));
  }
}
