package io.nm4j.core.wireup;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.rail.RailTerms;
import io.nm4j.core.spi.ConnectFailure.Cause;
import io.nm4j.core.wire.CreditLimits;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.NodeId;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.random.RandomGenerator;

/**
 * The packets of the handshake. Numbers are little-endian.
 *
 * <pre>
 *  HELLO    | "NM4J" | version: 4 | node id: 16 | nonce: 16 | window: 4 | budget: 4 |
 *  PROOF    | "PROF" | budget: 4  | access: 32              | identity: 32          |
 *  VERDICT  | "VERD" | code: 4    |
 *  JOIN     | "JOIN" | RDMA domain: 2 | most rails: 2 | signature: 32 | zeros, to a full packet |
 * </pre>
 *
 * The first eight bytes of HELLO keep their meaning in every version.
 */
final class HandshakePacket {
  static final int VERSION = 1;
  static final int LONGEST = 8 + 2 * AccessToken.PROOF_BYTES;

  private static final int HELLO = 0x4a344d4e;
  private static final int PROOF = 0x464f5250;
  private static final int VERDICT = 0x44524556;
  private static final int JOIN = 0x4e494f4a;
  private static final int HELLO_BYTES = 48;

  /** Whether a link will serve a gate. The order is the code on the wire. */
  enum Verdict {
    CHOSEN("the link was chosen", Cause.OTHER),
    DUPLICATE("another link already joins the two nodes", Cause.OTHER),
    WRONG_TOKEN("the token in the URL is not that node's", Cause.WRONG_TOKEN),
    TOO_MANY_GATES("the peer has reached its gate.limit", Cause.TOO_MANY_GATES),
    CLOSING("the peer is closing", Cause.OTHER),
    NO_SUCH_GATE("the peer has given the gate up", Cause.OTHER);

    final String reason;
    final Cause cause;

    Verdict(String reason, Cause cause) {
      this.reason = reason;
      this.cause = cause;
    }
  }

  /** The nonce's second word announces features: a 40-bit marker, then 24 bits. */
  record Hello(NodeId id, NodeId nonce, CreditLimits limits) {
    private static final long MARKER = 0x6e6d346a46L;
    private static final int FEATURE_BITS = 24;

    static Hello of(NodeId id, RandomGenerator random, int features, CreditLimits limits) {
      return new Hello(
          id, new NodeId(random.nextLong(), MARKER << FEATURE_BITS | features), limits);
    }

    /** None for a node of the first release, whose whole nonce is random. */
    int features() {
      return nonce.low() >>> FEATURE_BITS == MARKER
          ? (int) nonce.low() & (1 << FEATURE_BITS) - 1
          : 0;
    }
  }

  /**
   * Asks that a link become a rail of an open gate.
   *
   * @param domain the sender's number for the RDMA domain of its end
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Join(int domain, int railLimit, byte[] signature) {}

  private HandshakePacket() {}

  static byte[] hello(Hello hello) {
    ByteBuffer out = buffer(HELLO_BYTES).putInt(HELLO).putInt(VERSION);
    hello.id.write(out);
    hello.nonce.write(out);
    return bytes(out.putInt(hello.limits.window()).putInt(hello.limits.budget()));
  }

  static Hello readHello(ByteBuffer in) {
    if (in.remaining() < 8 || in.getInt() != HELLO) {
      throw new MalformedException("something that is not an nm4j greeting");
    }
    int version = in.getInt();
    if (version != VERSION) {
      throw new MalformedException(
          "wire version %d, and this node speaks version %d".formatted(version, VERSION));
    }
    if (in.remaining() != HELLO_BYTES - 8) {
      throw new MalformedException("a greeting of the wrong length");
    }
    Hello hello =
        new Hello(NodeId.read(in), NodeId.read(in), new CreditLimits(in.getInt(), in.getInt()));
    if (!hello.limits.isValid()) {
      throw new MalformedException("a credit allowance that is out of range");
    }
    return hello;
  }

  static byte[] proof(int budget, byte[] access, byte[] identity) {
    return bytes(buffer(LONGEST).putInt(PROOF).putInt(budget).put(access).put(identity));
  }

  static int budgetOfProof(ByteBuffer proof) {
    return Math.clamp(proof.getInt(4), 0, 1 << 30);
  }

  /** Reads up to the two proofs, and returns whether this is a PROOF at all. */
  static boolean readProof(ByteBuffer in, byte[] access, byte[] identity) {
    if (in.remaining() != LONGEST || in.getInt(0) != PROOF) {
      return false;
    }
    in.position(8).get(access).get(identity);
    return true;
  }

  @SuppressWarnings("EnumOrdinal")
  static byte[] verdict(Verdict verdict) {
    return bytes(buffer(8).putInt(VERDICT).putInt(verdict.ordinal()));
  }

  static Verdict readVerdict(ByteBuffer in) {
    int code = in.remaining() == 8 && in.getInt() == VERDICT ? in.getInt() : -1;
    if (code < 0 || code >= Verdict.values().length) {
      throw new MalformedException("a greeting out of turn");
    }
    return Verdict.values()[code];
  }

  /** It fills a packet, so that a path which drops large packets never becomes a rail. */
  static byte[] join(Join join) {
    ByteBuffer out = buffer(Link.PACKET_BYTES).putInt(JOIN);
    out.putShort((short) join.domain).putShort((short) join.railLimit).put(join.signature);
    return bytes(out.position(out.limit()));
  }

  static boolean isJoin(ByteBuffer in) {
    return in.remaining() > LONGEST && in.getInt(0) == JOIN;
  }

  static boolean isVerdict(ByteBuffer in) {
    return in.remaining() == 8 && in.getInt(0) == VERDICT;
  }

  static Join readJoin(ByteBuffer in) {
    Join join = new Join(in.getChar(4), in.getChar(6), new byte[AccessToken.PROOF_BYTES]);
    if (join.domain >= RailTerms.MAX_RAILS || join.railLimit == 0) {
      throw new MalformedException("a request for a rail that is out of range");
    }
    in.get(8, join.signature);
    return join;
  }

  /** The start of a packet, which is all that a handshake reads. */
  static ByteBuffer copyOf(MemorySegment memory, long offset, int length) {
    ByteBuffer packet = buffer(Math.min(length, LONGEST + 1));
    MemorySegment.ofBuffer(packet).copyFrom(memory.asSlice(offset, packet.capacity()));
    return packet;
  }

  /** Returns false if the link is busy. */
  static boolean trySend(Link link, byte[] packet) {
    BufferClaim claim = new BufferClaim();
    if (!link.claim(packet.length, claim)) {
      return false;
    }
    MemorySegment.copy(
        packet, 0, claim.memory(), ValueLayout.JAVA_BYTE, claim.offset(), packet.length);
    link.send(packet.length, false);
    return true;
  }

  /** What both ends of a gate's first link sign with the dialled node's token, for a rail key. */
  static byte[] railKeyStatement(Hello one, Hello other) {
    boolean ordered = one.id.compareTo(other.id) < 0;
    ByteBuffer out = buffer(1 + 2 * HELLO_BYTES).put((byte) 'K');
    return bytes(out.put(hello(ordered ? one : other)).put(hello(ordered ? other : one)));
  }

  /**
   * What the sender of a JOIN signs with the rail key. The other's nonce makes a replay useless.
   */
  static byte[] joinStatement(Hello from, Hello to, int domain, int railLimit) {
    ByteBuffer out = buffer(5 + 2 * HELLO_BYTES).put((byte) 'J').put(hello(from)).put(hello(to));
    return bytes(out.putShort((short) domain).putShort((short) railLimit));
  }

  /** What a dialler signs with the token of the node that it dialled. */
  static byte[] accessStatement(Hello from, Hello to) {
    return bytes(buffer(1 + 2 * HELLO_BYTES).put((byte) 'A').put(hello(from)).put(hello(to)));
  }

  /**
   * What a node signs with its own token. It covers the access proof, so that a node which was
   * dialled cannot pass the signature on to a third.
   */
  static byte[] identityStatement(Hello from, Hello to, byte[] access) {
    ByteBuffer out = buffer(1 + 2 * HELLO_BYTES + access.length).put((byte) 'I');
    return bytes(out.put(hello(from)).put(hello(to)).put(access));
  }

  private static ByteBuffer buffer(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static byte[] bytes(ByteBuffer full) {
    byte[] bytes = new byte[full.position()];
    full.get(0, bytes);
    return bytes;
  }
}
