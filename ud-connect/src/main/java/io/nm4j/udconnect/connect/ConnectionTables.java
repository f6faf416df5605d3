package io.nm4j.udconnect.connect;

import io.nm4j.udconnect.datagram.ContextAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Connections hashed by remote context address and by local queue pair number. A remote context has
 * an entry only while it has a connection, and seldom has more than one. Owned by the engine.
 */
final class ConnectionTables<E extends RcEndpoint> {
  private final Map<ContextAddress, List<Connection<E>>> byRemote = new HashMap<>();
  private final Map<Integer, Connection<E>> byQueuePair = new HashMap<>();

  void add(Connection<E> connection) {
    byRemote.computeIfAbsent(connection.remote, _ -> new ArrayList<>(2)).add(connection);
    byQueuePair.put(connection.end.info().queuePair(), connection);
  }

  void remove(Connection<E> connection) {
    connection.enter(new Connection.Idle<>());
    byQueuePair.remove(connection.end.info().queuePair(), connection);
    List<Connection<E>> entry = byRemote.get(connection.remote);
    if (entry != null && entry.remove(connection) && entry.isEmpty()) {
      byRemote.remove(connection.remote);
    }
  }

  @Nullable Connection<E> byQueuePair(int number) {
    return byQueuePair.get(number);
  }

  /** The oldest connection with a remote context that passes a test. */
  @Nullable Connection<E> find(ContextAddress remote, Predicate<Connection<E>> test) {
    return byRemote.getOrDefault(remote, List.of()).stream().filter(test).findFirst().orElse(null);
  }

  List<Connection<E>> all() {
    return List.copyOf(byQueuePair.values());
  }
}
