package io.nm4j.integration.contract;

import java.util.Map;
import org.junit.jupiter.api.AfterEach;

/**
 * What the public API does on every driver. A subclass gives the settings; if its nodes can reach
 * other processes, it implements {@link ProcessContract} too.
 */
public abstract class DriverContract
    implements DeliveryContract,
        FlowContract,
        ClosingContract,
        BlockingContract,
        BufferContract,
        PipelineContract,
        WindowContract,
        MonitoringContract {
  private final Cluster cluster = new Cluster(this::settings, slowdown());

  /** The settings of a test's nodes, which are numbered from 0 as they are opened. */
  protected abstract Map<String, String> settings(int node);

  /** The factor by which volumes are cut down. Called before the subclass is initialised. */
  protected int slowdown() {
    return 1;
  }

  @Override
  public final Cluster cluster() {
    return cluster;
  }

  @Override
  public final String driver() {
    return settings(0).get("drivers");
  }

  @AfterEach
  final void closeCluster() {
    cluster.close();
  }
}
