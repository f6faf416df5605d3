package io.nm4j.ibverbs;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.log.Log;
import io.nm4j.srq.ReceivePool;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.VerbsException;
import java.util.function.Consumer;

/** Acts on a device's asynchronous events, for one of its ports. Owned by the engine. */
final class AsyncEvents implements AutoCloseable {
  private static final Log PORT_DOWN = Log.warning();
  private static final Log PORT_UP = Log.info();
  private static final Log PORT_CHANGED = Log.warning();

  private final Descriptors descriptors;
  private final Device device;
  private final UsablePort port;
  private final RcLinkTable connections;
  private final ReceivePool receives;
  private final Consumer<String> onFatal;
  private final Counter events;

  AsyncEvents(
      DriverHost host,
      Device device,
      UsablePort port,
      RcLinkTable connections,
      ReceivePool receives,
      Consumer<String> onFatal) {
    this.device = device;
    this.port = port;
    this.connections = connections;
    this.receives = receives;
    this.onFatal = onFatal;
    events = host.counters().counter("ibverbs.events");
    descriptors = host.descriptors();
    descriptors.watch(device.eventDescriptor(), this::onReadable);
  }

  @Override
  public void close() {
    descriptors.unwatch(device.eventDescriptor());
  }

  private void onReadable() {
    try {
      for (AsyncEvent event = device.nextEvent(); event != null; event = device.nextEvent()) {
        events.increment();
        if (event.subject() instanceof QueuePair queuePair) {
          onQueuePair(event.type(), queuePair);
        } else if (event.port() == 0 || event.port() == port.name().number()) {
          onContext(event.type());
        }
      }
    } catch (VerbsException e) {
      onFatal.accept(String.valueOf(e.getMessage()));
    }
  }

  private void onQueuePair(AsyncEvent.Type type, QueuePair queuePair) {
    switch (type) {
      case LAST_WQE_REACHED -> connections.lastWqeReached(queuePair);
      case QP_FATAL, QP_REQUEST_ERROR, QP_ACCESS_ERROR ->
          connections.failed(queuePair, "the RDMA device reported " + type);
      default -> {}
    }
  }

  private void onContext(AsyncEvent.Type type) {
    switch (type) {
      case CQ_ERROR, SRQ_ERROR, DEVICE_FATAL -> onFatal.accept("it reported " + type);
      case SRQ_LIMIT_REACHED -> receives.limitReached();
      case GID_CHANGE ->
          port.configs()
              .forEach(config -> config.refreshGidIndex(device.gids(port.name().number())));
      case PORT_ERROR -> {
        PORT_DOWN.log("RDMA port {} went down", port.name());
        connections.portChanged(false);
      }
      case PORT_ACTIVE -> {
        PORT_UP.log("RDMA port {} is active again", port.name());
        connections.portChanged(true);
      }
      case LID_CHANGE, PKEY_CHANGE ->
          PORT_CHANGED.log(
              "RDMA port {} reported {}; if peers cannot reach this node, open a new one",
              port.name(),
              type);
      default -> {}
    }
  }
}
