package io.nm4j.integration.guest;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.verbs.Device;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.libibverbs.Libibverbs;
import java.net.InetAddress;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("guest")
class GuestDevicesTest {
  @Test
  void theGuestHasTwoActiveRoceDevices() {
    Verbs verbs = Libibverbs.load();

    assertThat(verbs.deviceNames()).containsExactlyInAnyOrder("rxe0", "rxe1");
    for (int n = 0; n < 2; n++) {
      try (Device device = verbs.open("rxe" + n)) {
        Gid address = Gid.of(InetAddress.ofLiteral("192.0.2." + (n + 1)));
        assertThat(device.transport()).isEqualTo(Device.Transport.INFINIBAND);
        long rate = device.port(1).bitsPerSecond();
        assertThat(rate).isPositive();
        assertThat(device.port(1))
            .isEqualTo(
                new Port(Port.State.ACTIVE, Port.LinkLayer.ETHERNET, 0, 4096, 8 << 20, rate, true));
        assertThat(device.gids(1)).contains(new GidEntry(1, address, GidEntry.Type.ROCE_V2));
        assertThat(device.counters(1)).containsKey("sent_pkts");
        assertThat(device.lockedMemoryLimit()).isEqualTo(Long.MAX_VALUE);
      }
    }
  }
}
