package orders;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.rsocket.Nm4jServerTransport;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.messaging.rsocket.annotation.support.RSocketMessageHandler;

/** Serves the controllers at {@code nm4j://host:port/orders}. */
@Configuration(proxyBeanMethods = false)
@Profile("server")
class ServerConfiguration {
  /** Other settings, such as the secret, come from the environment. Spring closes the node. */
  @Bean
  Node node(@Value("${orders.port}") String port) {
    return Node.open(NodeConfig.defaults().with("tcp.port", port));
  }

  @Bean
  DrainingServer server(Node node, RSocketMessageHandler controllers) {
    return new DrainingServer(Nm4jServerTransport.create(node, "orders"), controllers.responder());
  }
}
