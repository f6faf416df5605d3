package io.nm4j.integration.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Connection;
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** The child's side of the {@link HeapContract}. */
final class HeapPrograms {
  private HeapPrograms() {}

  /** Prints the live heap and {@code budget.used}. */
  static final class Measure implements PeerProgram {
    record Result(long heap, long budgetUsed) {}

    static Result of(PeerJvm child) {
      child.run(Measure.class, child.url());
      return new Result(Long.parseLong(child.readLine()), Long.parseLong(child.readLine()));
    }

    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      // The serial collector leaves some garbage in place in all but every fourth collection.
      long live = Long.MAX_VALUE;
      for (int i = 0; i < 4; i++) {
        System.gc();
        Runtime runtime = Runtime.getRuntime();
        live = Math.min(live, runtime.totalMemory() - runtime.freeMemory());
      }
      System.out.println(live);
      System.out.println(node.counters().get("budget.used"));
    }
  }

  /** Leaves less room than one message of 16,000 bytes needs, for a second. */
  static final class FillForAWhile implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) throws IOException {
      fill(10_000);
      for (int i = 0; i < 100; i++) {
        LockSupport.parkNanos(10_000_000);
      }
      Ballast.release();
    }
  }

  /** Subscribes in every way, and keeps the heap full until all are told and the node is closed. */
  static final class FailInFullHeap implements PeerProgram {
    private final List<Waiter> waiters = new ArrayList<>();
    private final AtomicInteger told = new AtomicInteger();

    @Override
    public void run(Node node, Gate gate, List<String> arguments) throws IOException {
      Connection connection =
          Cluster.await(node.connect(NodeUrl.parse(arguments.getFirst()), "service"));
      subscribe("receive", gate.receive(1));
      subscribe("receive from any gate", node.receive(2));
      subscribe("receiveOne", gate.receiveOne(3));
      subscribe("receiveInto", node.receiveInto(4, MemorySegment.ofArray(new byte[8])));
      subscribe("probe", gate.probe(5));
      subscribe("large send", gate.send(1, new byte[20_000]));
      subscribe("publisher", gate.send(2, Flux.<byte[]>never()));
      subscribe("sendEach", gate.sendEach(3, Flux.<byte[]>never()));
      subscribe("connection", connection.inbound());
      subscribe("connection's onClose", connection.onClose());
      subscribe("listen", node.listen("unused"));
      subscribe("events", node.events());
      subscribe("gate's onClose", gate.onClose());
      subscribe("node's onClose", node.onClose());
      Cluster.await(gate.send(9, new byte[0]).then(gate.flush()));
      Waiter blocked = new Waiter("block");
      Thread.ofPlatform().daemon().start(() -> block(gate, blocked));
      Cluster.awaitThat(
          "the caller waits",
          () ->
              node.status().block().gates().stream()
                  .anyMatch(status -> status.receives().stream().anyMatch(r -> r.tag() == 6)));
      int expected = waiters.size();

      fill(0);
      for (int i = 0; i < 3000 && told.get() < expected; i++) {
        LockSupport.parkNanos(10_000_000);
      }
      Throwable closing = null;
      try {
        node.close();
      } catch (PeerLostException alreadyFailed) {
        // It has returned, which is all that is asked.
      } catch (Throwable e) {
        closing = e;
      }
      Ballast.release();

      System.out.printf(
          "%s; %s; not failed exactly once: %s%n",
          node.health().state(),
          closing == null ? "closed" : closing,
          waiters.stream().filter(waiter -> waiter.errors != 1).map(w -> w.name).toList());
    }

    private static void block(Gate gate, Waiter waiter) {
      try {
        gate.receiveOne(6).block();
      } catch (RuntimeException | OutOfMemoryError e) {
        waiter.onError(e);
      }
    }

    private void subscribe(String name, Publisher<?> publisher) {
      publisher.subscribe(new Waiter(name));
    }

    /** Needs no heap to be told. */
    private final class Waiter implements CoreSubscriber<Object> {
      final String name;
      int errors;

      Waiter(String name) {
        this.name = name;
        waiters.add(this);
      }

      @Override
      public void onSubscribe(Subscription subscription) {
        subscription.request(Long.MAX_VALUE);
      }

      @Override
      public void onNext(Object value) {}

      @Override
      public void onError(Throwable error) {
        errors++;
        told.incrementAndGet();
      }

      @Override
      public void onComplete() {
        told.incrementAndGet();
      }
    }
  }

  /** Takes all of the heap but about {@code spare} bytes, and prints a line. */
  private static void fill(int spare) throws IOException {
    FileOutputStream out = new FileOutputStream(FileDescriptor.out);
    byte[] line = "full\n".getBytes(UTF_8);
    // These calls are linked now, since that takes heap.
    out.write(line, 0, 0);
    LockSupport.parkNanos(1);
    byte[][] room = {new byte[spare]};
    Ballast.fill();
    room[0] = null;
    out.write(line, 0, line.length);
  }
}
