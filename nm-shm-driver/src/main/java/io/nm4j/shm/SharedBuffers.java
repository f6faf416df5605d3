package io.nm4j.shm;

import io.nm4j.core.driver.MemorySharing;
import io.nm4j.core.driver.TransientThreads;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.MemoryFile;
import io.nm4j.ffi.Native;
import io.nm4j.ffi.NativeException;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The allocated buffers that are mapped across one link, so that a large message is copied once. If
 * one cannot be passed or mapped, its messages use the ring. Owned by the engine.
 */
final class SharedBuffers implements MemorySharing {
  /** Unmapping takes time for each page, and from this size on far more than starting a thread. */
  private static final long BACKGROUND_UNMAP_BYTES = 16 << 20;

  private static final Executor UNMAPPER = new TransientThreads("nm4j-unmap", 1);
  private static final Log CANNOT_MAP = Log.warning();

  /** More messages than a socket holds. */
  private static final int MAX_READS = 4096;

  private final ControlSocket socket;
  private final Map<Long, Mapping> mapped = new HashMap<>();

  SharedBuffers(ControlSocket socket) {
    this.socket = socket;
  }

  @Override
  public boolean share(long id, int file) {
    try {
      return socket.sendFile(id, file);
    } catch (NativeException tooManyInFlight) {
      return false;
    }
  }

  @Override
  public @Nullable MemorySegment map(long id) {
    try {
      // The file was sent before the frame that names it, so it is in the socket if not yet here.
      int reads = 0;
      while (!mapped.containsKey(id) && reads < MAX_READS && socket.receive(this)) {
        reads++;
      }
    } catch (UnusableException | NativeException e) {
      // The socket stays readable after a hang-up, so the link's handler will report it.
      return null;
    }
    Mapping mapping = mapped.get(id);
    return mapping == null ? null : Native.MEMORY.asSlice(mapping.address(), mapping.size());
  }

  @Override
  public void unmap(long id) {
    Mapping mapping = mapped.remove(id);
    if (mapping != null) {
      release(mapping);
    }
  }

  /** Maps a file from the peer. The caller closes it. */
  void mapReceived(long id, int file) {
    if (mapped.size() < LIMIT && !mapped.containsKey(id)) {
      try {
        mapped.put(id, Mapping.shared(file, MemoryFile.sealedSize(file)));
      } catch (NativeException e) {
        CANNOT_MAP.log(
            "a peer's buffer will be copied twice, as it cannot be mapped: {}", e.getMessage());
      }
    }
  }

  void unmapAll() {
    mapped.values().forEach(SharedBuffers::release);
    mapped.clear();
  }

  private static void release(Mapping mapping) {
    try {
      if (mapping.size() >= BACKGROUND_UNMAP_BYTES) {
        UNMAPPER.execute(mapping::unmap);
        return;
      }
    } catch (RejectedExecutionException noThread) {
      // The engine does it, as for a small one.
    }
    mapping.unmap();
  }
}
