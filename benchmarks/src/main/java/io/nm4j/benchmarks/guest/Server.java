package io.nm4j.benchmarks.guest;

import io.nm4j.Codec;
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.RegisteredBuffer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.zip.CRC32C;
import reactor.core.publisher.Flux;
import reactor.core.publisher.SynchronousSink;

/**
 * The server of nm4j's rounds. It prints its URL, reads the client's, and serves until its input
 * ends. Every reply is one {@code long}, on the tag of the request.
 */
final class Server {
  /** Messages that are sent back unchanged. */
  static final long ECHO = 1;

  /** Messages that start with the number still to come. The last is answered with their count. */
  static final long SMALL = 2;

  /** Large messages, for a {@link Node#allocate} buffer. */
  static final long ALLOCATED = 3;

  /** Large messages, for ordinary memory. */
  static final long ORDINARY = 4;

  /** Names one of the two tags above, and is answered with the checksum of its last message. */
  static final long CHECK = 5;

  private long counted;

  private Server() {}

  public static void main(String[] arguments) throws IOException {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (Node node = Node.open();
        RegisteredBuffer buffer = node.allocate(GuestRow.BANDWIDTH.size)) {
      System.out.println(node.url().encode());
      new Server().serve(node.gate(NodeUrl.parse(input.readLine())), buffer.segment());
      input.readLine();
    }
  }

  static long checksum(MemorySegment memory) {
    CRC32C sum = new CRC32C();
    sum.update(memory.asByteBuffer());
    return sum.getValue();
  }

  private void serve(Gate gate, MemorySegment allocated) {
    MemorySegment ordinary = Arena.ofAuto().allocate(allocated.byteSize());
    Flux<Long> counts = gate.receive(SMALL, view -> view.getLong(0) == 0).handle(this::count);
    Flux<Long> checksums =
        gate.receive(CHECK, Codec.LONG)
            .map(tag -> checksum(tag == ALLOCATED ? allocated : ordinary));
    Flux.merge(
            gate.send(ECHO, gate.receive(ECHO, Codec.LONG), Codec.LONG),
            gate.send(SMALL, counts, Codec.LONG),
            gate.send(CHECK, checksums, Codec.LONG),
            gate.receiveInto(ALLOCATED, allocated).repeat().then(),
            gate.receiveInto(ORDINARY, ordinary).repeat().then())
        // The client sees and reports any failure. Its normal exit also fails these streams.
        .onErrorComplete()
        .subscribe();
  }

  private void count(boolean last, SynchronousSink<Long> answers) {
    counted++;
    if (last) {
      answers.next(counted);
      counted = 0;
    }
  }
}
