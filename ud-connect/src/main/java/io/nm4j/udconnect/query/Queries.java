package io.nm4j.udconnect.query;

import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.mad.AccessKey;
import io.nm4j.udconnect.mad.MadAttribute;
import io.nm4j.udconnect.mad.MadStatus;
import io.nm4j.udconnect.mad.Management;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The node info and port counter agents, and their client. They need no connection. Owned by the
 * engine, which also completes the futures.
 */
public final class Queries {
  private static final MadAttribute NODE_INFO = new MadAttribute(0x0a, 0x11);
  private static final MadAttribute PORT_COUNTERS = new MadAttribute(0x0b, 0x12);
  private static final int MAX_COUNTERS = 4096;

  private final Management management;

  public Queries(
      Management management, Supplier<NodeInfo> info, Supplier<Map<String, Long>> counters) {
    this.management = management;
    management.registerAuthenticated(NODE_INFO, _ -> info.get().encode());
    management.registerAuthenticated(
        PORT_COUNTERS, request -> CounterPage.encode(counters.get(), request.modifier()));
  }

  public CompletableFuture<NodeInfo> nodeInfo(ContextAddress remote, AccessKey key) {
    return get(remote, key, NODE_INFO, 0).thenApply(NodeInfo::decode);
  }

  /** Reads the counters of a peer's port, a page at a time. */
  public CompletableFuture<SortedMap<String, Long>> portCounters(
      ContextAddress remote, AccessKey key) {
    return pages(remote, key, 0, new TreeMap<>());
  }

  private CompletableFuture<SortedMap<String, Long>> pages(
      ContextAddress remote, AccessKey key, int skipped, SortedMap<String, Long> counters) {
    return get(remote, key, PORT_COUNTERS, skipped)
        .thenCompose(
            page -> {
              int count = CounterPage.decode(page, counters);
              return count == 0 || skipped >= MAX_COUNTERS
                  ? CompletableFuture.completedFuture(counters)
                  : pages(remote, key, skipped + count, counters);
            });
  }

  private CompletableFuture<ByteBuffer> get(
      ContextAddress remote, AccessKey key, MadAttribute attribute, int modifier) {
    CompletableFuture<ByteBuffer> answer = new CompletableFuture<>();
    management.get(
        remote,
        key,
        attribute,
        modifier,
        (status, data) -> {
          if (status == MadStatus.OK) {
            answer.complete(data);
          } else {
            answer.completeExceptionally(
                new QueryException("the query to " + remote.gid() + " ended as " + status, status));
          }
        });
    return answer;
  }
}
