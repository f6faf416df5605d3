package io.nm4j.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.core.driver.AcceptLoop;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.ffi.Fd;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.MemoryFile;
import io.nm4j.ffi.NativeException;
import io.nm4j.ffi.UnixMessage;
import io.nm4j.ffi.UnixSocket;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A link's Unix socket. It passes memory, wakes a sleeping peer, and hangs up when the peer's
 * process ends. Owned by the engine.
 *
 * <pre>
 * message:  | kind, 4 bytes | version, 4 bytes |    little-endian
 * "RING"    first from the dialler, then from the acceptor; carries the ring that its sender reads
 * "BELL"    a doorbell: poll the rings
 * "FILE"    followed by an id of 8 bytes; carries an allocated buffer
 * "BUSY"    from an acceptor that is short of descriptors or memory, in place of its ring
 * </pre>
 */
final class ControlSocket {
  static final int MESSAGE_BYTES = 8;
  static final int RING = 0x474e4952;
  static final int BELL = 0x4c4c4542;
  static final int FILE = 0x454c4946;
  static final int BUSY = 0x59535542;
  static final int VERSION = 1;
  static final int FILE_BYTES = 16;

  private static final long KIND_FIELD = 0;
  private static final long VERSION_FIELD = 4;
  private static final long ID_FIELD = 8;

  private final int fd;
  private final Descriptors descriptors;
  private final UnixMessage message;
  private @Nullable Runnable onReadable;
  private boolean closed;

  /** Takes over a connected socket. */
  ControlSocket(int fd, ShmLinkPoller links) {
    this.fd = fd;
    descriptors = links.host.descriptors();
    message = links.message;
  }

  /** The process at the other end. Its socket has no name unless it is the one that listens. */
  String remoteAddress() {
    int pid = closed ? 0 : UnixSocket.peerProcess(fd);
    return pid == 0 ? "this host" : "process " + pid;
  }

  /** Sets or replaces what runs when a message or a hang-up may be waiting. */
  void onReadable(Runnable handler) {
    if (onReadable == null) {
      descriptors.watch(fd, this::dispatch);
    }
    onReadable = handler;
  }

  /** Makes the ring that we will read, and sends it to the peer. The caller unmaps it. */
  Mapping sendRing(int capacity) throws UnusableException {
    long size = (long) Ring.RECORDS + capacity;
    int file = MemoryFile.create("nm4j-ring", size);
    try {
      if (send(RING, MESSAGE_BYTES, file) != MESSAGE_BYTES) {
        throw refusedOrHungUp();
      }
      return Mapping.shared(file, size);
    } finally {
      Fd.close(file);
    }
  }

  /** Maps the ring that the peer reads, or returns null if it has not come yet. */
  @Nullable Mapping receiveRing() throws UnusableException {
    int length = message.receive(fd);
    int file = message.fd();
    try {
      if (length == Fd.WOULD_BLOCK) {
        return null;
      }
      if (length == UnixMessage.HUNG_UP) {
        throw refusedOrHungUp();
      }
      if (isBusy(length)) {
        throw new UnusableException(AcceptLoop.REFUSAL);
      }
      expect(RING, length);
      if (file == UnixMessage.NO_FD) {
        throw new UnusableException(
            "the peer's ring did not arrive; if this process is out of descriptors, raise the"
                + " limit with \"ulimit -n\"");
      }
      return map(file);
    } finally {
      discard(file);
    }
  }

  /** Wakes the peer. A full socket will wake it anyway, and a hang-up shows when we next read. */
  void sendDoorbell() {
    send(BELL, MESSAGE_BYTES, UnixMessage.NO_FD);
  }

  /** Passes a buffer's file. False if the socket is full or closed. */
  boolean sendFile(long id, int file) {
    message.bytes().set(JAVA_LONG, ID_FIELD, id);
    return !closed && send(FILE, FILE_BYTES, file) == FILE_BYTES;
  }

  /**
   * Receives a doorbell or a file, and returns whether one was waiting. Throws for anything else,
   * such as a hang-up.
   */
  boolean receive(SharedBuffers buffers) throws UnusableException {
    if (closed) {
      return false;
    }
    int length = message.receive(fd);
    try {
      if (length == FILE_BYTES && message.bytes().get(JAVA_INT, KIND_FIELD) == FILE) {
        buffers.mapReceived(message.bytes().get(JAVA_LONG, ID_FIELD), message.fd());
      } else if (length != Fd.WOULD_BLOCK) {
        expect(BELL, length);
      }
      return length != Fd.WOULD_BLOCK;
    } finally {
      discard(message.fd());
    }
  }

  /** Tells a dialler why it is about to be dropped, if that is possible. */
  void sendBusy() {
    try {
      send(BUSY, MESSAGE_BYTES, UnixMessage.NO_FD);
    } catch (NativeException e) {
      // It sees the hang-up instead.
    }
  }

  void hangUp() {
    if (!closed) {
      UnixSocket.hangUp(fd);
    }
  }

  void close() {
    if (!closed) {
      closed = true;
      if (onReadable != null) {
        descriptors.unwatch(fd);
      }
      Fd.close(fd);
    }
  }

  /** The kernel reports a close that left input unread before the messages that preceded it. */
  private UnusableException refusedOrHungUp() {
    int length = message.receive(fd);
    discard(message.fd());
    return isBusy(length) ? new UnusableException(AcceptLoop.REFUSAL) : hungUp();
  }

  private boolean isBusy(int length) {
    return length == MESSAGE_BYTES && message.bytes().get(JAVA_INT, KIND_FIELD) == BUSY;
  }

  private void dispatch() {
    if (!closed && onReadable != null) {
      onReadable.run();
    }
  }

  private int send(int kind, int length, int file) {
    message.bytes().set(JAVA_INT, KIND_FIELD, kind);
    message.bytes().set(JAVA_INT, VERSION_FIELD, VERSION);
    return message.send(fd, length, file);
  }

  private void expect(int kind, int length) throws UnusableException {
    MemorySegment bytes = message.bytes();
    if (length == UnixMessage.HUNG_UP) {
      throw hungUp();
    }
    if (length != MESSAGE_BYTES || bytes.get(JAVA_INT, KIND_FIELD) != kind) {
      throw new UnusableException("the peer sent a malformed message on its Unix socket");
    }
    int version = bytes.get(JAVA_INT, VERSION_FIELD);
    if (version != VERSION) {
      // Tell the peer ours, so that its user gets the same error.
      send(kind, MESSAGE_BYTES, UnixMessage.NO_FD);
      throw new UnusableException(
          "the peer's shm version is %d and ours is %d; use one release of nm4j on both sides"
              .formatted(version, VERSION));
    }
  }

  private static Mapping map(int file) throws UnusableException {
    try {
      long size = MemoryFile.sealedSize(file);
      if (!Ring.isCapacity(size - Ring.RECORDS)) {
        throw new UnusableException("the peer's ring has an impossible size of " + size + " bytes");
      }
      return Mapping.shared(file, size);
    } catch (NativeException e) {
      throw new UnusableException("cannot use the peer's ring: " + e.getMessage(), e);
    }
  }

  private static void discard(int file) {
    if (file != UnixMessage.NO_FD) {
      Fd.close(file);
    }
  }

  private static UnusableException hungUp() {
    return new UnusableException("the peer's Unix socket closed");
  }
}
