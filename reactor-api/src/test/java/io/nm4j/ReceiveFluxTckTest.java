package io.nm4j;

import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;
import org.testng.annotations.AfterMethod;
import reactor.core.publisher.Flux;

/** The Reactive Streams TCK, on the very {@code Flux} that a gate returns. */
public class ReceiveFluxTckTest extends PublisherVerification<Message> {
  private static final long QUEUED_AHEAD = 1000;

  private Pair pair;

  public ReceiveFluxTckTest() {
    super(new TestEnvironment(10_000, 50, 20), 500);
  }

  @AfterMethod(alwaysRun = true)
  public void closeNodes() {
    if (pair != null) {
      pair.close();
      pair = null;
    }
  }

  @Override
  public Publisher<Message> createPublisher(long elements) {
    closeNodes();
    pair = new Pair("spin", "0");
    Gate sender = pair.toB;
    sender.send(0, new byte[0]).block(Pair.PATIENCE);
    pair.toA.receiveOne(0).block(Pair.PATIENCE);
    var sends = sender.send(1, Flux.just(new byte[1]).repeat().take(elements));
    if (elements <= QUEUED_AHEAD) {
      sends.block(Pair.PATIENCE);
      sender.close();
    } else {
      sends.subscribe(null, _ -> {}, sender::close);
    }
    return pair.toA.receive(1);
  }

  @Override
  public Publisher<Message> createFailedPublisher() {
    closeNodes();
    pair = new Pair("spin", "0");
    pair.a.close();
    pair.toA.onClose().onErrorComplete().block(Pair.PATIENCE);
    return pair.toA.receive(1);
  }
}
