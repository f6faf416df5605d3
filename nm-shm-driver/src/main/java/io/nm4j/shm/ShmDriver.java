package io.nm4j.shm;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.Setting;
import io.nm4j.ffi.Fd;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.MemoryFile;
import io.nm4j.ffi.Native;
import io.nm4j.ffi.NativeException;
import java.util.List;
import java.util.Optional;

/** Reaches peers on this host through shared memory. Owned by the engine. */
public final class ShmDriver implements Driver {
  static final Setting<Long> RING =
      Setting.size(
          "shm.ring",
          "32 MiB",
          Ring.MIN_CAPACITY,
          Ring.MAX_CAPACITY,
          "The ring that this node reads for each peer on its host, rounded down to a power of"
              + " two. Unless set, only the first link gets this much, and its writer uses as"
              + " much of it as proves fastest.");

  public static final List<Setting<?>> SETTINGS = List.of(RING);

  private static final int MEDIUM_RINGS = 4;
  private static final int MEDIUM_RING = 2 << 20;
  private static final int SMALL_RING = 512 << 10;
  private static final long LARGE_HEAP = 1L << 30;

  private final DriverHost host;
  private final ShmAddress address;
  private final ShmLinkPoller links;
  private final Acceptor acceptor;
  private boolean closed;

  private ShmDriver(DriverHost host) {
    this.host = host;
    address = ShmAddress.local(host.random().nextLong());
    links = new ShmLinkPoller(host);
    acceptor = new Acceptor(links, address.socketName(), this::ringBytes, this::offer);
  }

  /** Starts to listen. */
  public static Driver open(DriverHost host) throws UnusableException {
    Optional<String> unavailable = Native.unavailable();
    if (unavailable.isPresent()) {
      throw new UnusableException(unavailable.get());
    }
    requireSharedMemory();
    // Loading a class may need a descriptor, and a failure to load is permanent.
    var _ =
        List.of(
            SocketRoute.class,
            PendingShmLink.class,
            ShmLink.class,
            SharedBuffers.class,
            Ring.class,
            RingReader.class,
            RingWriter.class,
            LapSampler.class,
            UnusableException.class);
    try {
      return new ShmDriver(host);
    } catch (NativeException e) {
      throw new UnusableException("cannot listen on a Unix socket: " + e.getMessage(), e);
    }
  }

  @Override
  public String name() {
    return DriverNames.SHM;
  }

  @Override
  public byte[] address() {
    return address.encode();
  }

  @Override
  public List<Route> routes(byte[] peerAddress) throws UnusableException {
    ShmAddress peer = ShmAddress.decode(peerAddress);
    address.requireReachable(peer);
    return List.of(new SocketRoute(peer.socketName()));
  }

  @Override
  public int poll() {
    assert host.isEngineThread();
    return links.poll();
  }

  @Override
  public boolean arm() {
    assert host.isEngineThread();
    return links.arm();
  }

  @Override
  public boolean movesMemoryDirectly() {
    return true;
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      links.hangUp();
      acceptor.close();
      links.close();
    }
  }

  /** Makes the calls that a ring needs, so that a filter that denies one is met at the start. */
  private static void requireSharedMemory() throws UnusableException {
    try {
      int file = MemoryFile.create("nm4j-ring", Ring.MIN_CAPACITY);
      try {
        Mapping.shared(file, MemoryFile.sealedSize(file)).unmap();
      } finally {
        Fd.close(file);
      }
    } catch (NativeException e) {
      throw new UnusableException("cannot make shared memory: " + e.getMessage(), e);
    }
  }

  /** A large ring can be faster (see {@link LapSampler}), but too costly to give to every link. */
  private int ringBytes() {
    int bytes = (int) Long.highestOneBit(host.settings().get(RING));
    if (host.settings().has(RING)) {
      return bytes;
    }
    if (links.size() >= MEDIUM_RINGS) {
      return SMALL_RING;
    }
    return links.size() == 0 && Runtime.getRuntime().maxMemory() >= LARGE_HEAP
        ? bytes
        : MEDIUM_RING;
  }

  private void offer(ShmLink link) {
    LinkListener listener = null;
    try {
      listener = host.accept(this, link);
    } catch (OutOfMemoryError e) {
      // Only this caller is turned away.
    }
    if (listener == null) {
      link.close();
    } else {
      link.start(listener);
    }
  }

  private final class SocketRoute implements Route {
    private final String socketName;

    SocketRoute(String socketName) {
      this.socketName = socketName;
    }

    @Override
    public Link dial(LinkListener listener) throws UnusableException {
      assert host.isEngineThread();
      PendingShmLink link = new PendingShmLink(links, socketName, ringBytes(), listener);
      link.connect();
      return link;
    }

    @Override
    public String description() {
      return "@" + address.socketName() + " to @" + socketName;
    }
  }
}
