package io.nm4j.tcp;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.log.Log;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.Principal;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Supplier;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/**
 * The TLS handshake on one connection. The node's engine only moves bytes, and another thread does
 * all the computing; the two take turns. Closing the connection abandons it.
 *
 * <p>In TLS 1.3 a client finishes before the server has judged its certificate. So the server then
 * sends one byte, and the client waits for that or for the alert.
 */
final class TlsHandshake {
  /** Is told once, in the engine. */
  interface Listener {
    void secured(TlsSession session);

    /** An {@link SSLException} means that one end refused the other. */
    void failed(IOException why);
  }

  /** That of RFC 9266. */
  private static final String BINDING_LABEL = "EXPORTER-Channel-Binding";

  private static final int BINDING_BYTES = 32;

  private final DriverHost host;
  private final TcpConnection connection;
  private final Supplier<SSLEngine> newEngine;
  private final Listener listener;
  private final ByteBuffer input = ByteBuffer.allocate(TlsChannel.MAX_RECORD);
  private final ByteArrayOutputStream flight = new ByteArrayOutputStream();
  private ByteBuffer output = ByteBuffer.allocate(0);
  private @Nullable SSLEngine engine;
  private @Nullable TlsSession session;
  private @Nullable SSLException refusal;

  TlsHandshake(
      DriverHost host, TcpConnection connection, Supplier<SSLEngine> newEngine, Listener listener) {
    this.host = host;
    this.connection = connection;
    this.newEngine = newEngine;
    this.listener = listener;
  }

  /** The message of a refusal, with that of its first cause, which has details such as dates. */
  static String describe(SSLException refusal) {
    Throwable root = refusal;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String text = String.valueOf(refusal.getMessage());
    String detail = Objects.requireNonNullElse(root.getMessage(), "");
    return "TLS: " + Log.escape(text.contains(detail) ? text : text + ": " + detail);
  }

  void advance() {
    connection.await(0);
    host.offload(this::compute, this::write);
  }

  private void write() {
    if (!connection.channel.isOpen()) {
      return;
    }
    try {
      connection.channel.write(output);
    } catch (IOException e) {
      listener.failed(refusal != null ? refusal : e);
      return;
    }
    if (refusal != null) {
      listener.failed(refusal);
    } else if (output.hasRemaining()) {
      connection.await(OP_WRITE, this::write);
    } else if (session != null) {
      listener.secured(session);
    } else {
      connection.await(OP_READ, this::read);
    }
  }

  private void read() {
    try {
      int bytes = connection.channel.read(input);
      if (bytes < 0) {
        throw new EOFException("the peer closed the connection during the TLS handshake");
      } else if (bytes > 0) {
        advance();
      } else if (!input.hasRemaining()) {
        throw new SSLException("the peer sent a record that is too long");
      }
    } catch (IOException e) {
      listener.failed(e);
    }
  }

  /** Off the engine. Turns the input into the next flight of records. */
  private void compute() {
    try {
      if (engine == null) {
        engine = newEngine.get();
        engine.beginHandshake();
      }
      input.flip();
      if (exchange(engine)) {
        session = finish(engine);
      }
      input.compact();
    } catch (SSLException e) {
      refuse(e);
    } catch (GeneralSecurityException | RuntimeException | OutOfMemoryError e) {
      refuse(new SSLException(e.toString(), e));
    }
    output = ByteBuffer.wrap(flight.toByteArray());
    flight.reset();
  }

  /** Returns whether the handshake is over, or else needs more input. */
  private boolean exchange(SSLEngine tls) throws SSLException {
    while (true) {
      SSLEngineResult.HandshakeStatus status = tls.getHandshakeStatus();
      if (status == SSLEngineResult.HandshakeStatus.NEED_TASK) {
        tls.getDelegatedTask().run();
      } else if (status == SSLEngineResult.HandshakeStatus.NEED_WRAP) {
        wrap(tls, 0);
      } else if (status == SSLEngineResult.HandshakeStatus.NOT_HANDSHAKING
          && !tls.getUseClientMode()) {
        return true;
      } else {
        SSLEngineResult result = tls.unwrap(input, ByteBuffer.allocate(TlsChannel.MAX_RECORD));
        if (result.getStatus() == SSLEngineResult.Status.BUFFER_UNDERFLOW) {
          return false;
        } else if (result.getStatus() != SSLEngineResult.Status.OK) {
          throw new SSLException(
              "the peer ended the handshake; this node's certificate may have expired");
        } else if (result.bytesProduced() > 0) {
          return true;
        }
      }
    }
  }

  private TlsSession finish(SSLEngine tls) throws SSLException, GeneralSecurityException {
    var established = (ExtendedSSLSession) tls.getSession();
    Principal principal;
    try {
      // The JDK does not look at the dates of a certificate that is itself in the trust store.
      ((X509Certificate) established.getPeerCertificates()[0]).checkValidity();
      principal = established.getPeerPrincipal();
    } catch (SSLPeerUnverifiedException noCertificate) {
      principal = null;
    }
    byte[] binding =
        established.exportKeyingMaterialData(BINDING_LABEL, new byte[0], BINDING_BYTES);
    if (!tls.getUseClientMode()) {
      wrap(tls, 1);
    }
    return new TlsSession(
        tls,
        principal,
        binding,
        Arrays.copyOfRange(input.array(), input.position(), input.limit()));
  }

  private void refuse(SSLException why) {
    refusal = why;
    try {
      if (engine != null) {
        engine.closeOutbound();
        while (!engine.isOutboundDone() && wrap(engine, 0) > 0) {}
      }
    } catch (SSLException noAlert) {
      // The peer sees the connection close.
    }
  }

  private int wrap(SSLEngine tls, int zeros) throws SSLException {
    ByteBuffer record = ByteBuffer.allocate(TlsChannel.MAX_RECORD);
    SSLEngineResult result = tls.wrap(ByteBuffer.allocate(zeros), record);
    if (result.getStatus() != SSLEngineResult.Status.OK
        && result.bytesProduced() == 0
        && refusal == null) {
      throw new SSLException("the peer ended the handshake");
    }
    flight.write(record.array(), 0, record.position());
    return record.position();
  }
}
