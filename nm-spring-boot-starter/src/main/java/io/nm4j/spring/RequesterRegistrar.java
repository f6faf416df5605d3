package io.nm4j.spring;

import io.nm4j.Node;
import io.nm4j.rsocket.Nm4jClientTransport;
import java.time.Duration;
import org.springframework.beans.factory.BeanRegistrar;
import org.springframework.beans.factory.BeanRegistry;
import org.springframework.core.env.Environment;
import org.springframework.messaging.rsocket.RSocketRequester;
import reactor.util.retry.Retry;

/**
 * Registers a requester for each entry of {@code nm4j.rsocket.clients}, under that entry's name.
 */
final class RequesterRegistrar implements BeanRegistrar {
  /** About half a minute. Only connecting is retried, and never a request. */
  private static final Retry RECONNECT =
      Retry.backoff(35, Duration.ofMillis(20))
          .maxBackoff(Duration.ofSeconds(1))
          .onRetryExhaustedThrow((_, last) -> last.failure());

  @Override
  public void register(BeanRegistry registry, Environment environment) {
    new Nm4jProperties(environment)
        .clients()
        .forEach(
            (name, client) ->
                registry.registerBean(
                    name,
                    RSocketRequester.class,
                    spec ->
                        spec.supplier(
                            beans ->
                                beans
                                    .bean(RSocketRequester.Builder.class)
                                    .rsocketConnector(connector -> connector.reconnect(RECONNECT))
                                    .transport(transport(beans.bean(Node.class), name, client)))));
  }

  private static Nm4jClientTransport transport(
      Node node, String name, Nm4jProperties.Client client) {
    if (client.address() == null) {
      throw new IllegalArgumentException("nm4j.rsocket.clients." + name + ".address is not set");
    }
    Nm4jClientTransport transport = Nm4jClientTransport.create(node, client.address());
    return client.secret() == null ? transport : transport.withSecret(client.secret());
  }
}
