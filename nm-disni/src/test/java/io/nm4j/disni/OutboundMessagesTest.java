package io.nm4j.disni;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;

class OutboundMessagesTest {
  private static final int UNPOSTABLE = 7;

  private final List<Integer> posts = new ArrayList<>();
  private final List<String> signals = new ArrayList<>();
  private final OutboundMessages outbound =
      new OutboundMessages(
          1,
          8,
          (_, message) -> {
            if (message.length == UNPOSTABLE) {
              throw new IOException("queue full");
            }
            posts.add(message.length);
          });

  @Test
  void sendsWaitForTheConnectionAndThenForASlotInOrder() {
    send(1);
    Disposable cancelled = send(2);
    send(3);
    assertThat(posts).isEmpty();

    outbound.open();
    cancelled.dispose();
    assertThat(signals).isEmpty();
    outbound.completed(0, true);

    assertThat(posts).containsExactly(1, 3);
    assertThat(signals).containsExactly("1 sent");
  }

  @Test
  void aPostedSendMayStillSucceedAfterADisconnect() {
    outbound.open();
    send(1);
    send(2);
    outbound.end(new IOException("closed"));
    outbound.completed(0, true);
    send(3);

    assertThat(signals).containsExactly("2 closed", "1 sent", "3 closed");
  }

  @Test
  void aCloseFailsEachSendOnce() {
    outbound.open();
    send(1);
    send(2);
    outbound.abort(new IOException("closed"));
    outbound.completed(0, false);

    assertThat(signals).containsExactly("1 closed", "2 closed");
  }

  @Test
  void nothingIsSentPastARefusedPost() {
    send(UNPOSTABLE);
    send(2);
    outbound.open();

    assertThat(posts).isEmpty();
    assertThat(signals).containsExactly("7 queue full", "2 queue full");
  }

  @Test
  void limitsFailOnlyTheSendThatPassesThem() {
    send(9);
    for (int i = 0; i <= OutboundMessages.MAX_WAITING; i++) {
      send(1);
    }

    assertThat(signals)
        .satisfiesExactly(
            tooLong -> assertThat(tooLong).contains("9 bytes", "maxMessageBytes is 8"),
            tooMany -> assertThat(tooMany).contains("65536 sends"));
  }

  private Disposable send(int length) {
    return outbound
        .send(new byte[length])
        .subscribe(
            null,
            failure -> signals.add(length + " " + failure.getMessage()),
            () -> signals.add(length + " sent"));
  }
}
