package io.nm4j.fuzz;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.RegisteredBuffer;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.NodeId;
import io.nm4j.service.FixedAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/**
 * Node URLs with each driver's address inside, fixed addresses and window handles. Nothing is
 * dialled.
 */
public class UrlsFuzzTest {
  private static final List<String> WORDS =
      List.of(
          "nm4j:", "nm4j:1:", "nm4j://", "1:", "host", ":7000", "/", "[::1]", "%", "%C3%A9", "%00",
          "=", "AAAA", "65536", "@", "?", " ");
  private static final String PREFIX = "nm4j:1:";
  private static final Map<String, Driver> DRIVERS = new LinkedHashMap<>();
  private static Node node;
  private static byte[] handle;

  @Property(seed = "1", tries = 1000)
  void anyTextIsReadOrRefused(@ForAll @Size(max = 100) byte[] bytes) {
    fuzzerTestOneInput(bytes);
  }

  @Example
  void aDriverNameThatIsNotPrintableIsRefused() {
    for (byte character : new byte[] {'\n', 0x1b, (byte) 0xaf}) {
      byte[] body = body();
      body[NodeId.BYTES + Contact.TOKEN_BYTES + 1] = character;
      assertThatIllegalArgumentException()
          .isThrownBy(() -> NodeUrl.parse(sealed(body)))
          .withMessageContaining("damaged");
    }
  }

  @Example
  void aHandleWhoseSizeNoWindowHasIsRefused() {
    for (long size : new long[] {0, -1, Long.MIN_VALUE}) {
      ByteBuffer changed = ByteBuffer.wrap(handle.clone()).order(LITTLE_ENDIAN);
      byte[] bytes = changed.putLong(handle.length - Long.BYTES, size).array();
      assertThatIllegalArgumentException()
          .isThrownBy(() -> node.gate(node.url()).window(bytes))
          .withMessageContaining("size of " + size);
    }
  }

  @BeforeContainer
  public static void fuzzerInitialize() {
    node = Node.open(NodeConfig.defaults().with("ib.device", "soft"));
    for (String name : Contact.parse(node.url().encode()).drivers()) {
      DRIVERS.put(name, NodeAccess.get().wholeEngine(node).driver(name));
    }
    try (RegisteredBuffer buffer = node.allocate(64)) {
      handle = buffer.exposeWritable().handle();
    }
  }

  @AfterContainer
  public static void fuzzerTearDown() {
    node.close();
  }

  public static void fuzzerTestOneInput(byte[] bytes) {
    Input input = new Input(bytes);
    switch (input.below(6)) {
      case 0 -> readUrl(input.text(WORDS));
      case 1 -> readUrl(sealed(damaged(input, body())));
      case 2, 3 -> readAddress(input);
      case 4 -> readFixedAddress((input.flag() ? "nm4j://" : "") + input.text(WORDS));
      default -> readHandle(damaged(input, handle));
    }
  }

  private static void readUrl(String text) {
    NodeUrl url;
    try {
      url = NodeUrl.parse(text);
    } catch (IllegalArgumentException refusal) {
      assertThat(refusal).hasMessageContaining("node URL");
      return;
    }
    assertThat(NodeUrl.parse(url.encode())).isEqualTo(url).hasToString(url.toString());
  }

  private static void readAddress(Input input) {
    Contact contact = Contact.parse(node.url().encode());
    String driver = input.oneOf(List.copyOf(DRIVERS.keySet()));
    byte[] address =
        input.flag() ? input.bytes(input.below(256)) : damaged(input, contact.address(driver));
    try {
      assertThat(DRIVERS.get(driver).routes(address))
          .isNotEmpty()
          .noneMatch(route -> route.description().isBlank());
    } catch (UnusableException refusal) {
      assertThat(refusal).hasMessageContaining("peer");
    }
  }

  private static void readFixedAddress(String text) {
    try {
      assertThat(FixedAddress.parse(text).port()).isBetween(1, 0xffff);
    } catch (IllegalArgumentException refusal) {
      assertThat(refusal).hasMessageContaining("service");
    }
  }

  private static void readHandle(byte[] bytes) {
    try {
      assertThat(node.gate(node.url()).window(bytes).size()).isPositive();
    } catch (IllegalArgumentException refusal) {
      assertThat(refusal).hasMessageContaining("window");
    }
  }

  private static byte[] damaged(Input input, byte[] original) {
    byte[] bytes = original;
    for (int changes = 1 + input.below(4); changes > 0; changes--) {
      bytes = input.damage(bytes, input.flag() ? LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
    }
    return bytes;
  }

  private static byte[] body() {
    byte[] whole = Base64.getUrlDecoder().decode(node.url().encode().substring(PREFIX.length()));
    return Arrays.copyOf(whole, whole.length - Integer.BYTES);
  }

  /** With a right checksum, or nothing behind that check would be tried. */
  private static String sealed(byte[] body) {
    CRC32 crc = new CRC32();
    crc.update(body);
    ByteBuffer whole = ByteBuffer.allocate(body.length + Integer.BYTES).order(LITTLE_ENDIAN);
    whole.put(body).putInt((int) crc.getValue());
    return PREFIX + Base64.getUrlEncoder().withoutPadding().encodeToString(whole.array());
  }
}
