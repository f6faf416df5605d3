package orders;

import io.nm4j.Node;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.context.annotation.Profile;
import org.springframework.messaging.rsocket.RSocketRequester;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Places orders, four at a time. */
@Component
@Profile("client")
record Customer(RSocketRequester orders, Node node, @Value("${orders.count}") int count)
    implements ApplicationRunner {
  private static final Logger LOG = LoggerFactory.getLogger(Customer.class);

  @Override
  public void run(ApplicationArguments arguments) {
    // Reading the menu twice does no harm, so it is retried.
    List<Order> menu =
        orders
            .route("menu")
            .retrieveFlux(Order.class)
            .collectList()
            .retryWhen(Retry.fixedDelay(3, Duration.ofSeconds(1)))
            .block();
    LOG.info("connected over {}", node.gates().getLast().driver());
    Flux.range(1, count)
        .flatMap(number -> place(new Order(number, menu.get(number % menu.size()).item())), 4)
        .blockLast();
  }

  /** An order whose server crashed may have been filled, so it is never sent again. */
  private Mono<Receipt> place(Order order) {
    return orders
        .route("order")
        .data(order)
        .retrieveMono(Receipt.class)
        .doOnNext(receipt -> LOG.info("order {} filled by {}", receipt.number(), receipt.server()))
        .doOnError(
            e -> LOG.warn("order {} has an unknown outcome: {}", order.number(), e.toString()))
        // The pause lets the requester drop its dead connection, or the next orders would fail too.
        .onErrorResume(_ -> Mono.delay(Duration.ofSeconds(1)).then(Mono.empty()));
  }
}
