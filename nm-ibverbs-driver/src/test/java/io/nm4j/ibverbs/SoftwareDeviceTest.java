package io.nm4j.ibverbs;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.setting.NetworkFilter;
import java.util.List;
import org.junit.jupiter.api.Test;

class SoftwareDeviceTest {
  @Test
  void anUnknownProfileOrAMixWithRealDevicesIsRefusedWithTheChoices() {
    for (List<String> wanted : List.of(List.of("soft:fast"), List.of("soft", "mlx5_0"))) {
      assertThatThrownBy(() -> SoftwareDevice.fabric(NetworkFilter.parse(String.join(",", wanted))))
          .hasMessageContainingAll(wanted.getFirst(), "must stand alone", "no-srq");
    }
  }
}
