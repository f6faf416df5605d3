package io.nm4j.spring;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeHealth;
import io.nm4j.micrometer.NodeMetrics;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.rsocket.server.RSocketServerCustomizer;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.messaging.rsocket.annotation.support.RSocketMessageHandler;

/**
 * Gives an application its {@link Node}, and what the properties under {@code nm4j} ask for. Spring
 * makes and owns this class and its beans. A {@code Node} or {@code NodeConfig} bean of your own
 * takes the place of the one here.
 */
@AutoConfiguration
@Import({RequesterRegistrar.class, NettyConfiguration.class})
public final class Nm4jAutoConfiguration {
  Nm4jAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean
  Node nm4jNode(NodeConfig config) {
    return Node.open(config);
  }

  @Bean
  @ConditionalOnMissingBean
  NodeConfig nm4jNodeConfig(Environment environment, ObjectProvider<SslBundles> bundles) {
    var properties = new Nm4jProperties(environment);
    NodeConfig config = properties.nodeConfig();
    String name = properties.sslBundle();
    if (!name.isEmpty()) {
      SslBundle bundle = bundles.getObject().getBundle(name);
      AtomicReference<SSLContext> context = new AtomicReference<>(bundle.createSslContext());
      bundles
          .getObject()
          .addBundleUpdateHandler(name, renewed -> context.set(renewed.createSslContext()));
      config = config.withSslContextSupplier(() -> Objects.requireNonNull(context.get()));
      if (bundle.getStores().getTrustStore() == null && !properties.setsClientAuth()) {
        // The JDK's own trust store would admit the holder of any public certificate.
        config = config.with("tls.client.auth", "none");
      }
    }
    return config;
  }

  @Bean
  @ConditionalOnProperty("nm4j.rsocket.server.service")
  RSocketService nm4jRSocketService(
      Node node,
      Environment environment,
      RSocketMessageHandler controllers,
      ObjectProvider<RSocketServerCustomizer> customizers) {
    return new RSocketService(
        node,
        new Nm4jProperties(environment),
        controllers.responder(),
        customizers.orderedStream().toList());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  static class Actuator {
    @Bean
    @ConditionalOnMissingBean(name = "nm4jHealthIndicator")
    HealthIndicator nm4jHealthIndicator(Node node) {
      return () -> {
        NodeHealth health = node.health();
        return (health.isHealthy() ? Health.up() : Health.down())
            .withDetail("engine", health.toString())
            .withDetail("gates", node.gates().size())
            .build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
  static class Metrics {
    @Bean
    @ConditionalOnMissingBean
    NodeMetrics nm4jMetrics(Node node) {
      return new NodeMetrics(node);
    }
  }
}
