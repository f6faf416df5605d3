package io.nm4j.tcp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nm4j.ffi.InetSocket.SendState;
import java.io.BufferedReader;
import java.io.File;
import java.io.FileReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;

/**
 * One reading of Linux's tables of TCP sockets, for a JVM without native access. The kernel takes
 * milliseconds to list them, so a short-lived thread reads; the engine may use the result once it
 * {@link #isDone}.
 *
 * <pre>
 * row: local address:port  remote address:port  state  unacknowledged:unread  timer  retransmits …
 * </pre>
 */
final class SocketTable implements Runnable {
  private static final List<File> FILES =
      List.of(new File("/proc/self/net/tcp6"), new File("/proc/self/net/tcp"));

  static final boolean EXISTS = FILES.getLast().canRead();

  private static final SendState IDLE = new SendState(0, false, false);

  private final Map<Key, Long> written;
  private final Map<Key, SendState> found = new HashMap<>();
  private boolean complete;
  private volatile boolean done;

  record Key(SocketAddress local, SocketAddress remote) {
    static Key of(Socket socket) {
      return new Key(socket.getLocalSocketAddress(), socket.getRemoteSocketAddress());
    }
  }

  SocketTable(Map<Key, Long> written) {
    this.written = written;
  }

  /** Starts to look connections up, given the bytes written to each so far. */
  static SocketTable read(Map<Key, Long> written) {
    SocketTable table = new SocketTable(written);
    Thread.ofPlatform().daemon().name("nm4j-tcp-table").start(table);
    return table;
  }

  boolean isDone() {
    return done;
  }

  /** Null if the connection was not asked for, or the tables could not be read. */
  @Nullable SendState get(Key key) {
    return complete && written.containsKey(key) ? found.getOrDefault(key, IDLE) : null;
  }

  @Override
  public void run() {
    try {
      for (File file : FILES) {
        if (file.exists()) {
          try (BufferedReader rows = new BufferedReader(new FileReader(file, US_ASCII))) {
            read(rows);
          }
        }
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      complete = false;
    } finally {
      done = true;
    }
  }

  void read(BufferedReader rows) throws IOException {
    rows.readLine();
    for (String row; (row = rows.readLine()) != null; ) {
      StringTokenizer fields = new StringTokenizer(row);
      fields.nextToken();
      String local = fields.nextToken();
      String remote = fields.nextToken();
      fields.nextToken();
      long unacknowledged = HexFormat.fromHexDigitsToLong(fields.nextToken(), 0, 8);
      if (unacknowledged == 0) {
        continue;
      }
      fields.nextToken();
      boolean retransmitting = HexFormat.fromHexDigits(fields.nextToken()) != 0;
      Key key = new Key(address(local), address(remote));
      Long total = written.get(key);
      if (total != null) {
        found.put(key, new SendState(total - unacknowledged, true, retransmitting));
      }
    }
    complete = true;
  }

  /** The kernel prints an address as 32-bit words in the processor's byte order. */
  private static InetSocketAddress address(String text) throws UnknownHostException {
    int colon = text.indexOf(':');
    ByteBuffer ip = ByteBuffer.allocate(colon / 2).order(ByteOrder.nativeOrder());
    for (int i = 0; i < colon; i += 8) {
      ip.putInt(HexFormat.fromHexDigits(text, i, i + 8));
    }
    int port = HexFormat.fromHexDigits(text, colon + 1, text.length());
    return new InetSocketAddress(InetAddress.getByAddress(ip.array()), port);
  }
}
