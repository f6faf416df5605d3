package io.nm4j.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Connection;
import io.nm4j.ConnectionAbortedException;
import io.nm4j.ConnectionRefusedException;
import io.nm4j.Gate;
import io.nm4j.GateClosedException;
import io.nm4j.LimitExceededException;
import io.nm4j.MessageView;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import io.nm4j.RegisteredBuffer;
import io.nm4j.RemoteWindow;
import io.nm4j.SegmentTooSmallException;
import io.nm4j.TagPattern;
import io.nm4j.Window;
import io.nm4j.bridge.NodeAccess;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A program that makes whichever calls the input chooses, on a node whose peer may say anything.
 * Each call may fail only with an exception that the API declares, and must end once.
 */
public final class Calls {
  private static final int BUFFER_BYTES = 80_000;
  private static final List<Integer> SIZES = List.of(0, 1, 24, 5000, 16_384, 16_385, 70_000);
  private static final byte[] ZEROS = new byte[BUFFER_BYTES];
  private static final MemorySegment ORDINARY = MemorySegment.ofArray(new byte[BUFFER_BYTES]);
  private static final String SERVICE = "service";

  private final Node node;
  private final Gate gate;
  private final NodeUrl peer;
  private final List<Call> calls = new ArrayList<>();
  private final List<Connection> connections = new ArrayList<>();
  private RegisteredBuffer buffer;
  private Window window;

  public Calls(Node node, NodeUrl peer) {
    this.node = node;
    this.peer = peer;
    gate = node.gate(peer);
    start(node.listen(SERVICE).doOnNext(connections::add), 2);
    start(gate.onClose(), 1);
  }

  /** Makes one call. The window that it may use is the other program's. */
  public void make(Input input, Calls other) {
    long tag = input.below(3);
    switch (input.below(16)) {
      case 0, 1 -> start(gate.send(tag, memory(input)), 1);
      case 2 -> {
        byte[] message = Arrays.copyOf(ZEROS, input.oneOf(SIZES));
        start(gate.send(tag, Flux.range(0, 1 + input.below(6)).map(_ -> message)), 1);
      }
      case 3 -> start(gate.receive(tag), 1 + input.below(8));
      case 4 -> start(gate.receive(TagPattern.ANY, MessageView::toByteArray), 1 + input.below(8));
      case 5 -> start(node.receiveOne(tag), 1);
      case 6 -> start(gate.receiveInto(tag, memory(input)), 1);
      case 7 -> start(input.flag() ? gate.probe(tag) : gate.flush(), 1);
      case 8 -> input.oneOf(calls).cancel();
      case 9, 10 -> start(access(input, gate.window(other.window().handle())), 1);
      case 11 -> start(window().revoke(), 1);
      case 12 ->
          start(node.connect(peer, input.flag() ? SERVICE : "none").doOnNext(connections::add), 1);
      case 13, 14 -> useConnection(input);
      default -> {
        if (input.below(4) == 0) {
          inLoop(gate::close);
        }
      }
    }
  }

  /** Starts to close the node. */
  public void close() {
    if (buffer != null) {
      inLoop(buffer::close);
    }
    NodeAccess.get().wholeEngine(node).close();
  }

  /** For when the node has had time to close. */
  public void assertAllEnded() {
    assertThat(NodeAccess.get().wholeEngine(node).closed()).as("the node has closed").isDone();
    for (Call call : calls) {
      if (call.undeclared != null) {
        throw new AssertionError("a call failed with an undeclared exception", call.undeclared);
      }
      assertThat(call.ends).as("terminal signals").isBetween(call.cancelled ? 0 : 1, 1);
    }
    assertThat(node.counters().getOrDefault("buffers.bytes", 0L)).isZero();
  }

  private Mono<?> access(Input input, RemoteWindow remote) {
    long offset = 8L * input.below(3);
    return switch (input.below(4)) {
      case 0 -> remote.put(offset, memory(input));
      case 1 -> remote.get(offset, memory(input));
      case 2 -> remote.fetchAndAdd(offset, 1);
      default -> remote.compareAndSwap(offset, 0, 1);
    };
  }

  private void useConnection(Input input) {
    if (!connections.isEmpty()) {
      Connection connection = input.oneOf(connections);
      switch (input.below(4)) {
        case 0 -> start(connection.send(Arrays.copyOf(ZEROS, input.oneOf(SIZES))), 1);
        case 1 -> start(connection.inbound(), Long.MAX_VALUE);
        case 2 -> start(connection.closeOutbound(), 1);
        default -> inLoop(connection::close);
      }
    }
  }

  private MemorySegment memory(Input input) {
    return (input.flag() && allocate() ? buffer.segment() : ORDINARY)
        .asSlice(0, input.oneOf(SIZES));
  }

  private Window window() {
    if (window == null) {
      allocate();
      window = buffer.exposeWritable();
    }
    return window;
  }

  private boolean allocate() {
    buffer = buffer == null ? node.allocate(BUFFER_BYTES) : buffer;
    return true;
  }

  /** From a callback a close does not wait, which it would in real time. */
  private void inLoop(Runnable close) {
    NodeAccess.get().wholeEngine(node).loop().submit(close);
  }

  private void start(Publisher<?> operation, long demand) {
    Call call = new Call(demand);
    calls.add(call);
    operation.subscribe(call);
  }

  /** Not one of Reactor's own subscribers, which would hide a second signal. */
  private static final class Call implements CoreSubscriber<Object> {
    private final long demand;
    private Subscription subscription;
    private Throwable undeclared;
    private boolean cancelled;
    private int ends;

    Call(long demand) {
      this.demand = demand;
    }

    void cancel() {
      cancelled = true;
      subscription.cancel();
    }

    @Override
    public void onSubscribe(Subscription given) {
      subscription = given;
      given.request(demand);
    }

    @Override
    public void onNext(Object value) {}

    @Override
    public void onError(Throwable error) {
      ends++;
      undeclared = isDeclared(error) ? undeclared : error;
    }

    @Override
    public void onComplete() {
      ends++;
    }

    private static boolean isDeclared(Throwable error) {
      return switch (error) {
        case PeerLostException _, GateClosedException _, ConnectionRefusedException _ -> true;
        case ConnectionAbortedException _, LimitExceededException _, SegmentTooSmallException _ ->
            true;
        case IllegalStateException _,
            IndexOutOfBoundsException _,
            UnsupportedOperationException _ ->
            String.valueOf(error.getMessage()).contains("window");
        default -> false;
      };
    }
  }
}
