package io.nm4j.ffi;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.DatagramChannel;
import java.nio.channels.NetworkChannel;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Sets close-on-exec on the descriptors behind NIO's objects, which the JDK does not. A child that
 * native code starts would otherwise keep a dead process's connections open. Safe for any thread.
 *
 * <p>These methods act only if the JVM has already granted native access, so they never cause its
 * warning. Without it, or if a system call is denied, the NIO object works as before.
 */
public final class NioDescriptors {
  /** In place of a descriptor that could not be found. */
  public static final int UNKNOWN = -1;

  private NioDescriptors() {}

  /**
   * Marks a connected TCP socket, or a bound listener or UDP socket.
   *
   * @return its descriptor, which stays the channel's, or {@link #UNKNOWN}
   */
  public static int closeOnExec(NetworkChannel channel) throws IOException {
    if (!isEnabled()) {
      return UNKNOWN;
    }
    SocketAddress remote = channel instanceof SocketChannel tcp ? tcp.getRemoteAddress() : null;
    int type = channel instanceof DatagramChannel ? InetSocket.SOCK_DGRAM : InetSocket.SOCK_STREAM;
    try {
      int fd = SocketSearch.find(type, channel.getLocalAddress(), remote);
      if (fd != UNKNOWN) {
        Fd.setCloseOnExec(fd);
      }
      return fd;
    } catch (NativeException denied) {
      return UNKNOWN;
    }
  }

  /** Opens a selector, and marks the eventfd that wakes it. The JDK marks its epoll set. */
  public static Selector openSelector() throws IOException {
    int[] next = isEnabled() ? Fd.lowestFree(2) : new int[0];
    Selector selector = Selector.open();
    try {
      // Another thread may have taken those numbers first.
      if (next.length == 2 && isKind(next[0], "eventpoll") && isKind(next[1], "eventfd")) {
        Fd.setCloseOnExec(next[1]);
      }
    } catch (IOException | NativeException e) {
      // An inherited eventfd keeps no connection open.
    }
    return selector;
  }

  private static boolean isKind(int fd, String kind) throws IOException {
    return Files.readSymbolicLink(Path.of("/proc/self/fd", Integer.toString(fd)))
        .toString()
        .contains(kind);
  }

  private static boolean isEnabled() {
    return NioDescriptors.class.getModule().isNativeAccessEnabled()
        && Native.unavailable().isEmpty();
  }
}
