package orders;

import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Profile;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.stereotype.Controller;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Ordinary RSocket handlers, which know nothing of the transport. */
@Controller
@Profile("server")
class OrderController {
  private static final Logger LOG = LoggerFactory.getLogger(OrderController.class);

  @MessageMapping("menu")
  Flux<Order> menu() {
    return Flux.just(new Order(0, "tea"), new Order(0, "coffee"));
  }

  @MessageMapping("order")
  Mono<Receipt> order(Order order) {
    LOG.info("took order {} for {}", order.number(), order.item());
    return Mono.just(new Receipt(order.number(), ProcessHandle.current().pid()))
        .delayElement(Duration.ofSeconds(1));
  }
}
