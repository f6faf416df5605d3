package io.nm4j.core.wireup;

import io.nm4j.core.driver.Link;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The packets that look up a fixed address. The client sends its key in place of HELLO.
 *
 * <pre>
 * | "DOOR" | step: 2 | body size: 2 | body, padded to 8 bytes |   little-endian
 * </pre>
 */
final class BootstrapPacket {
  private static final int MAGIC = 0x524f4f44;
  private static final int HEAD_BYTES = 8;

  /** The order is the code on the wire. */
  enum Step {
    CLIENT_KEY,

    SERVER_KEY,

    CLIENT_PROOF,
    /** The node's URL, sealed. */
    URL,
    WRONG_SECRET,
    /** The node has no fixed address. */
    URL_ONLY,
    /** As CLIENT_PROOF, but if it is wrong another follows. The first release lacks it. */
    CLIENT_PROOF_OF_SEVERAL
  }

  final Step step;
  final byte[] body;

  BootstrapPacket(Step step, byte... body) {
    this.step = step;
    this.body = body;
  }

  static boolean isOne(ByteBuffer in) {
    return in.remaining() >= HEAD_BYTES && in.getInt(0) == MAGIC;
  }

  static BootstrapPacket read(ByteBuffer in) {
    int code = isOne(in) ? in.getShort(4) : -1;
    if (code < 0 || code >= Step.values().length) {
      throw new MalformedException("a greeting out of turn");
    }
    int size = Short.toUnsignedInt(in.getShort(6));
    if (in.remaining() != HEAD_BYTES + Frame.padded(size)) {
      throw new MalformedException("a greeting of the wrong length");
    }
    byte[] body = new byte[size];
    in.get(HEAD_BYTES, body);
    return new BootstrapPacket(Step.values()[code], body);
  }

  /** The key or proof that this carries, if it is the step that is due. */
  byte[] expect(Step due) {
    if (step != due || body.length != KeyExchange.KEY_BYTES) {
      throw new MalformedException("a greeting out of turn");
    }
    return body;
  }

  @SuppressWarnings("EnumOrdinal")
  byte[] encode() {
    byte[] bytes = new byte[HEAD_BYTES + Frame.padded(body.length)];
    ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(MAGIC).putShort((short) step.ordinal()).putShort((short) body.length).put(body);
    return bytes;
  }

  /** Each step answers the one before, so only a peer that does not read leaves no room. */
  void send(Link link) {
    if (!HandshakePacket.trySend(link, encode())) {
      throw new MalformedException("a greeting without reading ours");
    }
  }
}
