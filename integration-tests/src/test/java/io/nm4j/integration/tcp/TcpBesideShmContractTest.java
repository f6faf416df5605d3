package io.nm4j.integration.tcp;

import io.nm4j.integration.contract.ClosingContract;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.DeliveryContract;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** TCP in engines that sleep in epoll at every chance, so that a second thread watches it. */
@EnabledOnOs(OS.LINUX)
class TcpBesideShmContractTest implements DeliveryContract, ClosingContract {
  private final Cluster cluster = new Cluster(_ -> Map.of("drivers", "tcp,shm", "spin", "0"), 4);

  @Override
  public Cluster cluster() {
    return cluster;
  }

  @Override
  public String driver() {
    return "tcp";
  }

  @AfterEach
  void close() {
    cluster.close();
  }
}
