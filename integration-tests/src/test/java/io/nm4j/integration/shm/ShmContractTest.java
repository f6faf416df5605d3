package io.nm4j.integration.shm;

import io.nm4j.integration.contract.DriverContract;
import io.nm4j.integration.contract.HalfOpenContract;
import io.nm4j.integration.contract.ProcessContract;
import io.nm4j.integration.contract.ShortageContract;
import java.util.Map;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ShmContractTest extends DriverContract
    implements ProcessContract, ShortageContract, HalfOpenContract {
  @Override
  protected Map<String, String> settings(int node) {
    return Map.of("drivers", "shm");
  }
}
