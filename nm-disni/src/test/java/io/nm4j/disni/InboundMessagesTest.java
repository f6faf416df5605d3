package io.nm4j.disni;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

class InboundMessagesTest {
  private static final Duration LIMIT = Duration.ofSeconds(30);

  private final List<Integer> posts = new ArrayList<>();
  private final InboundMessages inbound = new InboundMessages(posts::add);
  private final Flux<Integer> lengths = inbound.map(message -> message.length);

  @BeforeEach
  void postTwoReceives() throws IOException {
    inbound.open(2);
    posts.clear();
  }

  @Test
  void aSlotIsPostedAgainOnlyOnceItsMessageIsTaken() {
    inbound.completed(0, new byte[5]);
    inbound.completed(1, new byte[6]);
    assertThat(posts).isEmpty();

    assertThat(lengths.blockFirst(LIMIT)).isEqualTo(5);
    assertThat(posts).containsExactly(0);
    assertThat(lengths.blockFirst(LIMIT)).isEqualTo(6);
  }

  @Test
  void aDisconnectThatOvertakesAMessageDoesNotLoseIt() {
    StepVerifier.create(lengths)
        .then(inbound::completeOnceFlushed)
        .then(() -> inbound.completed(0, new byte[5]))
        .expectNext(5)
        .then(() -> inbound.completed(1, null))
        .expectComplete()
        .verify(LIMIT);
    assertThat(posts).isEmpty();
  }

  @Test
  void aFailureComesAfterWhatArrivedAndOutlastsAClose() {
    inbound.completed(0, new byte[5]);
    inbound.fail(new IOException("broken"));
    inbound.complete();

    StepVerifier.create(lengths).expectNext(5).expectErrorMessage("broken").verify(LIMIT);
    StepVerifier.create(lengths).expectErrorMessage("broken").verify(LIMIT);
  }

  @Test
  void aSecondSubscriberIsRefused() {
    List<Integer> first = new ArrayList<>();
    lengths.subscribe(first::add);

    StepVerifier.create(lengths).expectError(IllegalStateException.class).verify(LIMIT);
    inbound.completed(0, new byte[5]);
    assertThat(first).containsExactly(5);
  }
}
