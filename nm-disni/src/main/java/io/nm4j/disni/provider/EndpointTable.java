package io.nm4j.disni.provider;

import com.ibm.disni.RdmaEndpointGroup;
import com.ibm.disni.RdmaServerEndpoint;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a group's map from id to endpoint, and tells each id who owns it. The calls that DiSNI
 * makes are safe for any thread, as its event thread reads the map with no lock.
 */
@SuppressWarnings("serial") // DiSNI's fields have the type HashMap, and are never serialised.
final class EndpointTable extends HashMap<Object, Object> {
  private EndpointTable() {}

  /** The caller holds the group's lock, and the first call precedes its first endpoint. */
  static void installIn(RdmaEndpointGroup<?> group) throws IOException {
    try {
      for (String name : List.of("clientEndpointMap", "serverEndpointMap")) {
        Field map = RdmaEndpointGroup.class.getDeclaredField(name);
        map.setAccessible(true);
        if (!(map.get(group) instanceof EndpointTable)) {
          map.set(group, new EndpointTable());
        }
      }
    } catch (ReflectiveOperationException e) {
      throw new IOException("nm4j needs DiSNI 2.1", e);
    }
  }

  @Override
  public synchronized @Nullable Object put(Object id, Object endpoint) {
    Consumer<String> onFailure =
        endpoint instanceof RdmaServerEndpoint<?> server
            ? AcceptQueue.installIn(server)::end
            : _ -> {};
    ((ConnectionId) id)
        .setOwner(
            new ConnectionId.Owner() {
              @Override
              public Object endpoint() {
                return endpoint;
              }

              @Override
              public void wake(String failure) {
                synchronized (endpoint) {
                  onFailure.accept(failure);
                  endpoint.notifyAll();
                }
              }

              @Override
              public void unregister() {
                remove(id);
              }
            });
    return super.put(id, endpoint);
  }

  @Override
  public synchronized @Nullable Object get(Object id) {
    return super.get(id);
  }

  @Override
  public synchronized boolean containsKey(Object id) {
    return super.containsKey(id);
  }

  @Override
  public synchronized @Nullable Object remove(Object id) {
    return super.remove(id);
  }

  @Override
  public synchronized Collection<Object> values() {
    return List.copyOf(super.values());
  }
}
