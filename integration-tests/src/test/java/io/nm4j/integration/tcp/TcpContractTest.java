package io.nm4j.integration.tcp;

import io.nm4j.integration.contract.DriverContract;
import io.nm4j.integration.contract.HalfOpenContract;
import io.nm4j.integration.contract.ProcessContract;
import java.util.Map;

class TcpContractTest extends DriverContract implements ProcessContract, HalfOpenContract {
  @Override
  protected Map<String, String> settings(int node) {
    return Map.of("drivers", "tcp");
  }
}
