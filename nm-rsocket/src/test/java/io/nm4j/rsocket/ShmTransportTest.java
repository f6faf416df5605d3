package io.nm4j.rsocket;

import org.junit.jupiter.api.Tag;

@Tag("full")
class ShmTransportTest extends TransportKit {
  ShmTransportTest() {
    super("shm", NO_SPIN);
  }
}
