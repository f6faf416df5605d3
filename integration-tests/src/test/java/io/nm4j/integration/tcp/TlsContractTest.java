package io.nm4j.integration.tcp;

import io.nm4j.integration.contract.DriverContract;
import io.nm4j.integration.contract.ProcessContract;
import java.util.Map;
import org.junit.jupiter.api.Tag;

@Tag("full")
class TlsContractTest extends DriverContract implements ProcessContract {
  @Override
  protected Map<String, String> settings(int node) {
    return Certificates.settings(Certificates.of("server"));
  }

  @Override
  protected int slowdown() {
    return 10;
  }
}
