package io.nm4j.netty;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What passes on a new socket before both ends hand it to their nodes. Each is 16 bytes of ASCII
 * that end in a blank line, so a text protocol at the other end answers at once.
 *
 * <pre>
 * client                       server
 * CALL     ---------------&gt;
 *          &lt;---------------    QUEUED, if the server channel is not reading
 *          &lt;---------------    READY, from the event loop that has the new channel
 * </pre>
 */
enum Greeting {
  CALL("NM4J/1 CALL \r\n\r\n"),
  QUEUED("NM4J/1 WAIT \r\n\r\n"),
  READY("NM4J/1 READY\r\n\r\n");

  private static final int BYTES = 16;

  private final String text;

  Greeting(String text) {
    this.text = text;
  }

  static ByteBuffer newBuffer() {
    return ByteBuffer.allocate(BYTES);
  }

  /** Reads into a {@link #newBuffer}, and nothing beyond the greeting. Null until it is whole. */
  static @Nullable Greeting read(SocketChannel socket, ByteBuffer buffer) throws IOException {
    if (socket.read(buffer) < 0) {
      throw new EOFException("it closed the connection");
    }
    if (buffer.hasRemaining()) {
      return null;
    }
    String text = US_ASCII.decode(buffer.flip()).toString();
    buffer.clear();
    return Arrays.stream(values())
        .filter(known -> known.text.equals(text))
        .findAny()
        .orElseThrow(() -> new ProtocolException("it speaks another protocol"));
  }

  void write(SocketChannel socket) throws IOException {
    if (socket.write(US_ASCII.encode(text)) != BYTES) {
      throw new IOException("a new socket had no room for " + BYTES + " bytes");
    }
  }
}
