package io.nm4j.tcp;

import io.nm4j.core.log.Log;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.util.Arrays;
import java.util.Collections;
import java.util.function.Supplier;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The context that the key store and trust store give now. Each call reads both files, so a renewal
 * takes effect with the next link however the files were replaced. Safe for any thread but the
 * engine's.
 */
final class KeyStoreFiles implements Supplier<SSLContext> {
  private static final Log CANNOT_RELOAD = Log.warning();
  private static final Log RELOADED = Log.info();

  private final Settings settings;
  private final char[] password;
  private byte[] keyBytes = {};
  private byte[] trustBytes = {};
  private SSLContext context;

  /** Throws {@link IllegalArgumentException} if a file cannot be used. */
  KeyStoreFiles(Settings settings) {
    this.settings = settings;
    password = settings.get(TlsSettings.PASSWORD).toCharArray();
    context = load(read(TlsSettings.KEY_STORE), read(TlsSettings.TRUST_STORE));
  }

  @Override
  public synchronized SSLContext get() {
    try {
      byte[] keys = read(TlsSettings.KEY_STORE);
      byte[] trust = read(TlsSettings.TRUST_STORE);
      if (!Arrays.equals(keys, keyBytes) || !Arrays.equals(trust, trustBytes)) {
        context = load(keys, trust);
        RELOADED.log("new links use the renewed TLS certificates");
      }
    } catch (IllegalArgumentException e) {
      CANNOT_RELOAD.log("keeping the earlier TLS certificates: {}", e.getMessage());
    }
    return context;
  }

  private byte[] read(Setting<String> file) {
    try {
      return isGiven(file) ? Files.readAllBytes(Path.of(settings.get(file))) : new byte[0];
    } catch (IOException e) {
      throw unusable(file, "cannot be read: " + e, e);
    }
  }

  private SSLContext load(byte[] keys, byte[] trust) {
    try {
      KeyStore keyStore = parse(TlsSettings.KEY_STORE, keys);
      KeyStore trusted =
          certificatesOf(
              isGiven(TlsSettings.TRUST_STORE) ? parse(TlsSettings.TRUST_STORE, trust) : keyStore);
      if (isGiven(TlsSettings.KEY_STORE) && !hasKey(keyStore)) {
        throw unusable(TlsSettings.KEY_STORE, "holds no private key", null);
      } else if (trusted.size() == 0) {
        throw unusable(
            TlsSettings.TRUST_STORE,
            "holds no trusted certificate; add one with keytool -importcert",
            null);
      }
      var keyManagers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keyManagers.init(keyStore, password);
      var trustManagers =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trustManagers.init(trusted);
      SSLContext loaded = SSLContext.getInstance(TlsEngines.PROTOCOL);
      loaded.init(keyManagers.getKeyManagers(), trustManagers.getTrustManagers(), null);
      keyBytes = keys;
      trustBytes = trust;
      return loaded;
    } catch (GeneralSecurityException | IOException e) {
      throw unusable(TlsSettings.KEY_STORE, "cannot be used: " + e.getMessage(), e);
    }
  }

  private KeyStore parse(Setting<String> file, byte[] bytes) throws GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    try {
      store.load(isGiven(file) ? new ByteArrayInputStream(bytes) : null, password);
      return store;
    } catch (IOException e) {
      throw unusable(
          file,
          e.getCause() instanceof UnrecoverableKeyException
              ? "does not open with tls.password"
              : "is not a PKCS#12 file; make one from PEM files with openssl pkcs12 -export",
          e);
    }
  }

  /** Every certificate in a store, those in the chains of its keys included. */
  private static KeyStore certificatesOf(KeyStore store)
      throws GeneralSecurityException, IOException {
    KeyStore all = KeyStore.getInstance("PKCS12");
    all.load(null, null);
    for (String alias : Collections.list(store.aliases())) {
      Certificate[] chain =
          store.isCertificateEntry(alias)
              ? new Certificate[] {store.getCertificate(alias)}
              : store.getCertificateChain(alias);
      for (int i = 0; chain != null && i < chain.length; i++) {
        all.setCertificateEntry(Integer.toString(all.size()), chain[i]);
      }
    }
    return all;
  }

  private static boolean hasKey(KeyStore store) throws GeneralSecurityException {
    for (String alias : Collections.list(store.aliases())) {
      if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)) {
        return true;
      }
    }
    return false;
  }

  private boolean isGiven(Setting<String> file) {
    return !settings.get(file).isEmpty();
  }

  private IllegalArgumentException unusable(
      Setting<String> file, String problem, @Nullable Exception cause) {
    return new IllegalArgumentException(
        "%s is \"%s\", which %s".formatted(file.name(), settings.get(file), problem), cause);
  }
}
