package io.nm4j.tcp;

import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import java.util.Arrays;
import java.util.List;

/** The settings that turn TLS on, and say whom it admits. */
public final class TlsSettings {
  /** Whether a caller must show a certificate. */
  enum ClientAuth {
    AUTO,
    REQUIRED,
    OPTIONAL,
    NONE
  }

  static final Setting<String> KEY_STORE =
      Setting.text(
          "tls.keystore",
          "",
          "A PKCS#12 file with this node's key and certificate. Giving it turns TLS on.");
  static final Setting<String> TRUST_STORE =
      Setting.text(
          "tls.truststore",
          "",
          "A PKCS#12 file with the certificates to trust. By default those in tls.keystore.");
  static final Setting<String> PASSWORD =
      Setting.text("tls.password", "", "The password of both files.");
  static final Setting<String> NAME =
      Setting.text(
          "tls.name",
          "",
          "The name that a dialled node's certificate must have. By default the host of a fixed address.");
  static final Setting<ClientAuth> CLIENT_AUTH =
      new Setting<>(
          "tls.client.auth",
          "auto, required, optional or none",
          "auto",
          "Whether callers must show a certificate. auto requires one if tls.truststore or an SSLContext is given.",
          TlsSettings::parseClientAuth);
  static final Setting<Boolean> EXEMPTS_RDMA =
      new Setting<>(
          "tls.exempt",
          "ibverbs, or none",
          "none",
          "The driver that may carry traffic in the clear although TLS is on.",
          TlsSettings::parseExemption);

  public static final List<Setting<?>> ALL =
      List.of(KEY_STORE, TRUST_STORE, PASSWORD, NAME, CLIENT_AUTH, EXEMPTS_RDMA);

  private TlsSettings() {}

  public static boolean isOn(Settings settings) {
    return settings.sslContext() != null
        || !settings.get(KEY_STORE).isEmpty()
        || !settings.get(TRUST_STORE).isEmpty();
  }

  /** Whether RDMA, which is not encrypted, must stay unused. */
  public static boolean forbidsRdma(Settings settings) {
    return isOn(settings) && !settings.get(EXEMPTS_RDMA);
  }

  /** Whether TLS admits only callers with a trusted certificate. */
  public static boolean requiresCertificate(Settings settings) {
    return isOn(settings) && clientAuth(settings) == ClientAuth.REQUIRED;
  }

  static ClientAuth clientAuth(Settings settings) {
    ClientAuth given = settings.get(CLIENT_AUTH);
    boolean hasTrust = settings.sslContext() != null || !settings.get(TRUST_STORE).isEmpty();
    return given != ClientAuth.AUTO ? given : hasTrust ? ClientAuth.REQUIRED : ClientAuth.NONE;
  }

  private static ClientAuth parseClientAuth(String text) {
    return Arrays.stream(ClientAuth.values())
        .filter(mode -> mode.name().equalsIgnoreCase(text))
        .findAny()
        .orElseThrow(() -> new IllegalArgumentException("it is not one of the modes"));
  }

  private static boolean parseExemption(String text) {
    boolean rdma = text.equalsIgnoreCase(DriverNames.IBVERBS);
    if (!rdma && !text.equalsIgnoreCase("none")) {
      throw new IllegalArgumentException("only RDMA can be exempt");
    }
    return rdma;
  }
}
