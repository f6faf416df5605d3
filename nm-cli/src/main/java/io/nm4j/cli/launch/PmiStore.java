package io.nm4j.cli.launch;

import io.nm4j.ranks.launcher.PmiLine;
import io.nm4j.ranks.launcher.RankNames;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The server's side of PMI-1, apart from the sockets: values, fences and who has left. Safe for any
 * thread. To the standard it adds {@code rank} in {@code init}, and the command {@code absent}.
 */
final class PmiStore {
  private final int size;
  private final Map<String, String> values = new HashMap<>();
  private final BitSet joined = new BitSet();
  private final Map<Integer, Consumer<String>> fenced = new HashMap<>();
  private final List<Integer> departures = new ArrayList<>();

  PmiStore(int size) {
    this.size = size;
    values.put("PMI_process_mapping", "(vector,(0,1," + size + "))");
  }

  /** Answers a connection's first request, and returns its rank. */
  synchronized int admit(PmiLine init, Consumer<String> reply) throws IOException {
    int rank = init.number("rank");
    if (!init.command().equals("init") || rank < 0 || rank >= size) {
      throw new IOException("not a rank of this job: " + init);
    }
    if (joined.get(rank)) {
      reply.accept("cmd=response_to_init rc=-1 msg=rank " + rank + " has joined once already");
      throw new IOException("rank " + rank + " joined twice");
    }
    joined.set(rank);
    reply.accept("cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1");
    return rank;
  }

  /** Answers a request, at once or when its fence ends. */
  synchronized void serve(int rank, PmiLine request, Consumer<String> reply) throws IOException {
    switch (request.command()) {
      case "get_my_kvsname" -> reply.accept("cmd=my_kvsname rc=0 kvsname=job");
      case "put" -> {
        values.put(request.field("key"), request.field("value"));
        reply.accept("cmd=put_result rc=0");
      }
      case "get" -> {
        String key = request.field("key");
        String value = values.get(key);
        reply.accept(
            "cmd=get_result "
                + (value == null ? "rc=-1 msg=there is no " + key : "rc=0 value=" + value));
      }
      case "barrier_in" -> {
        fenced.put(rank, reply);
        completeFenceIfReady();
      }
      case "absent" -> {
        var absent = new BitSet();
        absent.set(0, size);
        fenced.keySet().forEach(absent::clear);
        reply.accept("cmd=absent_result rc=0 msg=" + RankNames.of(absent));
      }
      case "finalize" -> {
        depart(rank);
        reply.accept("cmd=finalize_ack rc=0");
      }
      default -> throw new IOException("unknown request: " + request);
    }
  }

  /** Notes that a rank has closed its world or ended. */
  synchronized void depart(int rank) {
    if (!departures.contains(rank)) {
      departures.add(rank);
      completeFenceIfReady();
    }
  }

  /** The ranks that have left, earliest first. */
  synchronized List<Integer> departures() {
    return List.copyOf(departures);
  }

  private void completeFenceIfReady() {
    if (fenced.isEmpty()) {
      return;
    }
    var gone = new BitSet();
    departures.stream().filter(rank -> !fenced.containsKey(rank)).forEach(gone::set);
    if (gone.isEmpty() && fenced.size() < size) {
      return;
    }
    String result =
        gone.isEmpty() ? "rc=0" : "rc=-1 msg=" + RankNames.of(gone) + " ended without joining";
    fenced.values().forEach(reply -> reply.accept("cmd=barrier_out " + result));
    fenced.clear();
  }
}
