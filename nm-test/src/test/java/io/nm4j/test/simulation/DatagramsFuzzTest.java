package io.nm4j.test.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.fuzz.Input;
import io.nm4j.ibverbs.IbverbsDriver;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.PacketCodec;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.datagram.Datagrams;
import io.nm4j.udconnect.mad.AccessKey;
import io.nm4j.verbs.QueuePair;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

/**
 * The management datagrams of crossing dials and of queries, damaged on their way between two
 * nodes. A query's may be signed again, as by a caller who holds the URL.
 */
public class DatagramsFuzzTest {
  private static final int PROOF_OFFSET = 240;

  /** Where a port's key lies in the driver's address. */
  private static final int KEY_OFFSET = 6 + ContextAddress.BYTES;

  @Property(seed = "1", tries = 60)
  void damagedDatagramsAtWorstFailADialOrAQuery(@ForAll @Size(min = 40, max = 300) byte[] bytes)
      throws UnusableException {
    fuzzerTestOneInput(bytes);
  }

  public static void fuzzerTestOneInput(byte[] bytes) throws UnusableException {
    Input input = new Input(bytes);
    try (FuzzedCluster nodes = new FuzzedCluster(input)) {
      byte[] address = nodes.two.driver().address();
      IbverbsDriver asking = nodes.one.driver();
      List<CompletableFuture<?>> queries =
          List.of(asking.nodeInfo(address), asking.portCounters(address));

      nodes.run(
          packet -> packet.service == QueuePair.Type.UD,
          3,
          packet -> damage(input, packet, address));

      for (CompletableFuture<?> query : queries) {
        assertThat(query).isDone();
        if (query.isCompletedExceptionally()) {
          assertThat(query.exceptionNow()).isInstanceOf(IOException.class);
        }
      }
    }
  }

  private static Packet damage(Input input, Packet original, byte[] address) {
    Packet packet =
        PacketCodec.decode(original.route, ByteBuffer.wrap(FuzzedCluster.encode(original)));
    for (int changes = input.below(4); changes > 0; changes--) {
      packet.payload = input.damage(packet.payload, ByteOrder.BIG_ENDIAN);
    }
    if (packet.payload.length == Datagrams.BYTES && input.below(4) != 0) {
      sign(packet.payload, address);
    }
    return packet;
  }

  private static void sign(byte[] datagram, byte[] address) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(address, KEY_OFFSET, AccessKey.BYTES, mac.getAlgorithm()));
      mac.update(datagram, 0, PROOF_OFFSET);
      System.arraycopy(mac.doFinal(), 0, datagram, PROOF_OFFSET, datagram.length - PROOF_OFFSET);
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }
}
