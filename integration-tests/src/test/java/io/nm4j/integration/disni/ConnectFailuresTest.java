package io.nm4j.integration.disni;

import static io.nm4j.integration.disni.Fixture.addressOf;
import static io.nm4j.integration.disni.Fixture.blockedInBackground;
import static io.nm4j.integration.disni.Fixture.inBackground;
import static io.nm4j.integration.disni.Fixture.listen;
import static io.nm4j.integration.disni.Fixture.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.ibm.disni.RdmaEndpoint;
import com.ibm.disni.RdmaEndpointGroup;
import com.ibm.disni.RdmaPassiveEndpointGroup;
import com.ibm.disni.RdmaServerEndpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Left to itself, a DiSNI endpoint would wait for ever in most of these cases. */
@Tag("guest")
class ConnectFailuresTest {
  @AutoClose private final Fixture fixture = new Fixture();

  @ParameterizedTest
  @EnumSource
  void aRefusedConnectionSaysSoAndLeavesTheGroupUsable(GroupKind style) throws Exception {
    RdmaEndpointGroup<RdmaEndpoint> group = style.group(fixture);
    RdmaEndpoint client = group.createEndpoint();

    assertFails(
        connect(client, new InetSocketAddress(Fixture.RXE0, 9)),
        "192.0.2.1:9",
        "connection refused",
        "nothing listens");
    client.close();
    assertThat(Fixture.link(group, group).client().isConnected()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void anAddressWithNoDeviceSaysSo(GroupKind style) throws Exception {
    ip("link add plain0 type veth peer name plain1");
    fixture.onClose(() -> ip("link del plain0"));
    ip("addr add 198.51.100.1/24 dev plain0");
    ip("link set plain0 up");
    RdmaEndpointGroup<RdmaEndpoint> group = style.group(fixture);

    // The guest's own interface without RDMA, and an address to which the guest has no route.
    for (String host : new String[] {"198.51.100.1", "203.0.113.1"}) {
      assertFails(
          connect(group.createEndpoint(), new InetSocketAddress(host, 9)), host, "no RDMA device");
    }
    for (String host : new String[] {"198.51.100.1", "203.0.113.1", "0.0.0.0"}) {
      RdmaServerEndpoint<RdmaEndpoint> server = group.createServerEndpoint();
      assertFails(
          inBackground(() -> server.bind(new InetSocketAddress(host, 0), 1)),
          host,
          "no RDMA device");
    }
  }

  @ParameterizedTest
  @EnumSource
  void closingAServerOrItsGroupEndsEveryAccept(GroupKind style) throws Exception {
    RdmaEndpointGroup<RdmaEndpoint> group = style.group(fixture);
    RdmaServerEndpoint<RdmaEndpoint> server = listen(group);
    Future<?> first = blockedInBackground(server::accept);
    Future<?> second = blockedInBackground(server::accept);
    Future<?> other = blockedInBackground(listen(group)::accept);

    server.close();
    assertFails(first, "cannot accept on /192.0.2.1", "was closed");
    assertFails(second, "was closed");
    assertFails(inBackground(server::accept), "was closed");
    assertThat(other).isNotDone();
    group.close();
    assertFails(other, "was closed");
  }

  @Test
  void closingAServerRefusesTheRequestsItHasNotAccepted() throws Exception {
    CountDownLatch heard = new CountDownLatch(1);
    RdmaServerEndpoint<?> server = listen(hearing(heard, false));
    Future<?> connecting =
        connect(GroupKind.ACTIVE.group(fixture).createEndpoint(), addressOf(server));
    assertThat(heard.await(1, TimeUnit.MINUTES)).isTrue();

    server.close();
    assertFails(connecting, "connection refused", "turned it down");
  }

  @Test
  void aFactoryThatThrowsRefusesTheRequest() throws Exception {
    RdmaServerEndpoint<?> server = listen(hearing(new CountDownLatch(1), true));

    assertFails(
        connect(GroupKind.ACTIVE.group(fixture).createEndpoint(), addressOf(server)),
        "turned it down");
  }

  @Test
  void closingAnEndpointEndsItsConnect() throws Exception {
    CountDownLatch heard = new CountDownLatch(1);
    RdmaServerEndpoint<?> server = listen(hearing(heard, false));
    RdmaEndpoint client = GroupKind.ACTIVE.group(fixture).createEndpoint();
    Future<?> connecting = connect(client, addressOf(server));
    await().atMost(Fixture.LIMIT).until(() -> heard.getCount() == 0);

    client.close();
    assertFails(connecting, "cannot connect to", "was closed");
  }

  /** A group that counts connect requests. */
  private RdmaEndpointGroup<RdmaEndpoint> hearing(CountDownLatch heard, boolean full)
      throws IOException {
    var group = fixture.own(new RdmaPassiveEndpointGroup<RdmaEndpoint>(100, 4, 1, 8));
    group.init(
        (id, serverSide) -> {
          heard.countDown();
          if (full) {
            throw new IOException("the server is full");
          }
          return new RdmaEndpoint(group, id, serverSide) {};
        });
    return group;
  }

  private void ip(String arguments) throws Exception {
    assertThat(fixture.start(("ip " + arguments).split(" ", -1)).exitStatus()).isZero();
  }

  private static Future<?> connect(RdmaEndpoint endpoint, InetSocketAddress address) {
    return inBackground(
        () -> {
          endpoint.connect(address, 2_000);
          return null;
        });
  }

  private static void assertFails(Future<?> call, String... words) {
    assertThatThrownBy(() -> result(call))
        .cause()
        .isInstanceOf(IOException.class)
        .hasMessageContainingAll(words);
  }
}
