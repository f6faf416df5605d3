package io.nm4j.tcp;

import io.nm4j.core.setting.Settings;
import io.nm4j.tcp.TlsSettings.ClientAuth;
import java.util.Objects;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;

/** Makes the TLS engine of each link. That may block. Immutable. */
final class TlsEngines {
  static final String PROTOCOL = "TLSv1.3";

  private final Supplier<SSLContext> contexts;
  private final ClientAuth clientAuth;
  private final String requiredName;

  /** Throws {@link IllegalArgumentException} if a key store cannot be used. */
  TlsEngines(Settings settings) {
    contexts =
        Objects.requireNonNullElseGet(settings.sslContext(), () -> new KeyStoreFiles(settings));
    clientAuth = TlsSettings.clientAuth(settings);
    requiredName = settings.get(TlsSettings.NAME);
  }

  /**
   * Takes the host of a fixed address, or else an empty text. A node's URL has no name to check:
   * its token, whose proof is bound to the TLS session, says which node has answered.
   */
  SSLEngine forDialler(String host) {
    String name = requiredName.isEmpty() ? host : requiredName;
    // Without a port the JDK resumes no session, so each link checks certificates anew.
    SSLEngine engine = contexts.get().createSSLEngine(name.isEmpty() ? null : name, -1);
    engine.setUseClientMode(true);
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setProtocols(new String[] {PROTOCOL});
    parameters.setEndpointIdentificationAlgorithm(name.isEmpty() ? null : "HTTPS");
    engine.setSSLParameters(parameters);
    return engine;
  }

  SSLEngine forAcceptor() {
    SSLEngine engine = contexts.get().createSSLEngine();
    engine.setUseClientMode(false);
    engine.setEnabledProtocols(new String[] {PROTOCOL});
    if (clientAuth == ClientAuth.REQUIRED) {
      engine.setNeedClientAuth(true);
    } else {
      engine.setWantClientAuth(clientAuth == ClientAuth.OPTIONAL);
    }
    return engine;
  }
}
