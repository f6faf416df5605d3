package io.nm4j.softhca.fabric;

import io.nm4j.ffi.CancelPipe;
import io.nm4j.ffi.NativeException;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Fabric;
import io.nm4j.softhca.PortSettings;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.VerbsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.random.RandomGenerator;

/**
 * Runs one adapter on a thread of its own, which answers packets whatever the program is doing, as
 * a device would. The adapter's monitor guards the task queue.
 */
final class LoopbackEndpoint implements Fabric {
  /** Linux gives a socket about 400 KiB by default, which a few senders at once overflow. */
  private static final long EARLY_RESEND_NANOS = 10_000_000;

  private static final long HEAP_RETRY_NANOS = 20_000_000;

  static {
    // The first use of a class takes heap, which failAdapter may not have.
    LockSupport.parkNanos(0);
  }

  private final long origin = System.nanoTime();
  private final RandomGenerator random = new SecureRandom();
  private final TaskQueue tasks = new TaskQueue();
  private final LoopbackSockets sockets;
  private final Adapter adapter;
  private final Thread thread;
  private volatile boolean closed;

  private LoopbackEndpoint(Profile profile, LoopbackSockets sockets) {
    this.sockets = sockets;
    int port = sockets.port;
    thread = Thread.ofPlatform().daemon().name("nm4j-soft-hca-" + port).unstarted(this::run);
    adapter =
        new Adapter(
            LoopbackFabric.DEVICE,
            profile,
            LoopbackAddresses.lid(port),
            LoopbackAddresses.ipv4(port),
            this);
  }

  static Device open(Profile profile) throws IOException {
    var sockets = new LoopbackSockets(profile.linkLayer() == Port.LinkLayer.INFINIBAND);
    try {
      LoopbackEndpoint endpoint = new LoopbackEndpoint(profile, sockets);
      Device device = endpoint.adapter.open(LoopbackFabric.DEVICE);
      endpoint.thread.start();
      return device;
    } catch (RuntimeException | OutOfMemoryError e) {
      sockets.close();
      throw e;
    }
  }

  @Override
  public long now() {
    return System.nanoTime() - origin;
  }

  @Override
  public void schedule(long delayNanos, Runnable task) {
    tasks.add(now() + delayNanos, task);
    if (!Thread.currentThread().equals(thread)) {
      sockets.wake();
    }
  }

  @Override
  public void defer(Runnable task) {
    schedule(0, task);
  }

  @Override
  public void transmit(Packet packet) {
    sockets.send(packet);
  }

  @Override
  public long earlyResendNanos() {
    return EARLY_RESEND_NANOS;
  }

  @Override
  public RandomGenerator random() {
    return random;
  }

  @Override
  public EventFd newEventFd() {
    try {
      return new PipeEventFd(new CancelPipe());
    } catch (NativeException e) {
      throw new VerbsException(e.errno(), "cannot make a descriptor: " + e.getMessage());
    }
  }

  @Override
  public void join(Gid group) {
    InetSocketAddress address = LoopbackAddresses.group(group);
    if (address == null) {
      throw new VerbsException(
          VerbsException.EINVAL,
          "cannot join " + group + ": groups on loopback are in 239.0.0.0/8");
    }
    try {
      sockets.join(group, address);
    } catch (IOException e) {
      throw new VerbsException(VerbsException.EIO, "cannot join " + group + ": " + e);
    }
  }

  @Override
  public void leave(Gid group) {
    try {
      sockets.leave(group);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void portChanged(PortSettings before, PortSettings after) {
    // Packets find this adapter by its socket, which stays.
  }

  @Override
  public void deviceClosed() {
    closed = true;
    sockets.wake();
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException _) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try (sockets) {
      while (!closed) {
        sockets.receive(adapter, runDueTasks());
      }
    } catch (IOException | RuntimeException | Error e) {
      failAdapter();
      System.getLogger(getClass().getName()).log(Level.ERROR, "the software HCA stopped", e);
    }
  }

  /**
   * The fatal event tells threads that wait for a completion that none will come. Raising it takes
   * heap, and a full heap may be why the adapter stopped.
   */
  private void failAdapter() {
    while (!closed) {
      try {
        adapter.fail();
        return;
      } catch (OutOfMemoryError stillFull) {
        LockSupport.parkNanos(HEAP_RETRY_NANOS);
      }
    }
  }

  /** Returns the nanoseconds until the next task, or -1 if there is none. */
  private long runDueTasks() {
    synchronized (adapter) {
      // Tasks that these add wait for the next round, so that packets are not starved.
      long start = now();
      while (tasks.earliest() < start) {
        tasks.take().run();
      }
      return tasks.earliest() == TaskQueue.NEVER ? -1 : Math.max(0, tasks.earliest() - now());
    }
  }

  private record PipeEventFd(CancelPipe pipe) implements EventFd {
    @Override
    public int descriptor() {
      return pipe.fd();
    }

    @Override
    public void setReadable(boolean readable) {
      if (readable) {
        pipe.signal();
      } else {
        pipe.drain();
      }
    }

    @Override
    public void close() {
      pipe.close();
    }
  }
}
