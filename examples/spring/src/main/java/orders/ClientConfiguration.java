package orders;

import io.nm4j.Node;
import io.nm4j.rsocket.Nm4jClientTransport;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.messaging.rsocket.RSocketRequester;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Places orders, four at a time, and carries on when the server restarts. */
@Configuration(proxyBeanMethods = false)
@Profile("client")
class ClientConfiguration {
  private static final Logger LOG = LoggerFactory.getLogger(ClientConfiguration.class);

  private static final Retry RETRY = Retry.fixedDelay(600, Duration.ofMillis(200));

  @Bean
  Node node() {
    return Node.open();
  }

  @Bean(destroyMethod = "dispose")
  RSocketRequester requester(
      RSocketRequester.Builder builder,
      Node node,
      @Value("nm4j://${orders.host}:${orders.port}/orders") String address) {
    // Without reconnect, one failed attempt to connect ends the requester for good.
    return builder
        .rsocketConnector(connector -> connector.reconnect(RETRY))
        .transport(Nm4jClientTransport.create(node, address));
  }

  @Bean
  ApplicationRunner customer(
      RSocketRequester requester, Node node, @Value("${orders.count}") int count) {
    return _ -> {
      List<Order> menu =
          requester.route("menu").retrieveFlux(Order.class).collectList().retryWhen(RETRY).block();
      LOG.info("connected over {}", node.gates().getLast().driver());
      Flux.range(1, count)
          .map(number -> new Order(number, menu.get(number % menu.size()).item()))
          .flatMap(order -> place(requester, order), 4)
          .doOnNext(
              receipt -> LOG.info("order {} filled by {}", receipt.number(), receipt.server()))
          .blockLast();
    };
  }

  private static Mono<Receipt> place(RSocketRequester requester, Order order) {
    return Mono.defer(() -> requester.route("order").data(order).retrieveMono(Receipt.class))
        .retryWhen(RETRY);
  }
}
