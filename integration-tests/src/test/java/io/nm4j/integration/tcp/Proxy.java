package io.nm4j.integration.tcp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicBoolean;

/** A layer-4 proxy on loopback, which gives each connection to the next backend and records it. */
final class Proxy implements AutoCloseable {
  /** Makes it change one bit of the next bytes that a client sends. */
  final AtomicBoolean flipsABit = new AtomicBoolean();

  private final ServerSocket front;
  private final ByteArrayOutputStream capture = new ByteArrayOutputStream();

  /** A connection ends if one of its directions is idle for so long; 0 is for ever. */
  Proxy(int idleMillis, int... backends) throws IOException {
    front = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    Thread.ofPlatform()
        .daemon()
        .start(
            () -> {
              for (int n = 0; !front.isClosed(); n++) {
                try {
                  Socket client = front.accept();
                  Socket server =
                      new Socket(InetAddress.getLoopbackAddress(), backends[n % backends.length]);
                  Thread.ofPlatform()
                      .daemon()
                      .start(() -> copy(client, server, idleMillis, flipsABit));
                  Thread.ofPlatform()
                      .daemon()
                      .start(() -> copy(server, client, idleMillis, new AtomicBoolean()));
                } catch (IOException closed) {
                  // The loop ends.
                }
              }
            });
  }

  String address(String service) {
    return "nm4j://localhost:" + front.getLocalPort() + "/" + service;
  }

  String capture() {
    return capture.toString(ISO_8859_1);
  }

  @Override
  public void close() throws IOException {
    front.close();
  }

  private void copy(Socket from, Socket to, int idleMillis, AtomicBoolean flips) {
    byte[] bytes = new byte[64 << 10];
    try (from;
        to) {
      from.setSoTimeout(idleMillis);
      to.setTcpNoDelay(true);
      for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
        capture.write(bytes, 0, count);
        if (flips.getAndSet(false)) {
          bytes[count - 1] ^= 1;
        }
        to.getOutputStream().write(bytes, 0, count);
      }
    } catch (IOException ended) {
      // Both sockets are closed.
    }
  }
}
