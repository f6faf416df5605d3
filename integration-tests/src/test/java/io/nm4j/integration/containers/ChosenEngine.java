package io.nm4j.integration.containers;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.model.Info;
import java.lang.reflect.Field;
import java.net.URI;
import java.util.List;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.dockerclient.DockerClientProviderStrategy;
import org.testcontainers.dockerclient.TransportConfig;
import org.testcontainers.utility.ResourceReaper;

/**
 * Holds Testcontainers to one engine. Given only an address, it would move on to any other engine
 * that it could find if that one did not answer.
 */
final class ChosenEngine extends DockerClientProviderStrategy {
  private final URI address;

  private ChosenEngine(URI address) {
    this.address = address;
  }

  static DockerClient connect(URI address) throws ReflectiveOperationException {
    DockerClientFactory factory = DockerClientFactory.instance();
    field(DockerClientFactory.class, "strategy").set(factory, new ChosenEngine(address));
    return factory.client();
  }

  /** Calls off the search for leftovers when the JVM exits, for an engine that will be gone. */
  static void skipCleanup() throws ReflectiveOperationException {
    ((List<?>) field(ResourceReaper.class, "DEATH_NOTE").get(null)).clear();
  }

  @Override
  public TransportConfig getTransportConfig() {
    return TransportConfig.builder().dockerHost(address).build();
  }

  @Override
  public Info getInfo() {
    return getDockerClient().infoCmd().exec();
  }

  /** Testcontainers may start a container of its own to find this out. */
  @Override
  public synchronized String getDockerHostIpAddress() {
    return "localhost";
  }

  @Override
  public String getDescription() {
    return address.toString();
  }

  private static Field field(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
