package io.nm4j;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Forwards a loopback port to another, and records what passes each way on each connection. */
final class Wiretap implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  final List<ByteArrayOutputStream> fromCallers = new CopyOnWriteArrayList<>();
  final List<ByteArrayOutputStream> toCallers = new CopyOnWriteArrayList<>();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final ServerSocket listener = new ServerSocket(0, 50, LOOPBACK);

  Wiretap(int target) throws IOException {
    Thread.startVirtualThread(() -> forwardAll(target));
  }

  int port() {
    return listener.getLocalPort();
  }

  void stopListening() throws IOException {
    listener.close();
  }

  /** Resets every connection, as a firewall does that has forgotten them. */
  void reset() throws IOException {
    for (Socket socket : List.copyOf(sockets)) {
      sockets.remove(socket);
      socket.setSoLinger(true, 0);
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  private void forwardAll(int target) {
    try {
      while (true) {
        Socket caller = listener.accept();
        Socket server = new Socket(LOOPBACK, target);
        sockets.addAll(List.of(caller, server));
        forward(caller, server, fromCallers);
        forward(server, caller, toCallers);
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private static void forward(Socket from, Socket to, List<ByteArrayOutputStream> recordings) {
    ByteArrayOutputStream recording = new ByteArrayOutputStream();
    recordings.add(recording);
    Thread.startVirtualThread(
        () -> {
          byte[] buffer = new byte[4096];
          try {
            InputStream in = from.getInputStream();
            for (int count; (count = in.read(buffer)) > 0; ) {
              recording.write(buffer, 0, count);
              to.getOutputStream().write(buffer, 0, count);
            }
            to.shutdownOutput();
          } catch (IOException closed) {
            // One of the nodes has hung up.
          }
        });
  }
}
