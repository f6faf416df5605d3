package io.nm4j.disni.install;

import com.ibm.disni.verbs.RdmaProvider;
import io.nm4j.disni.provider.Provider;
import java.io.IOException;
import java.lang.reflect.Field;

/** DiSNI has no way to choose a provider, so this sets the field that caches it. For any thread. */
public final class Installation {
  private Installation() {}

  @SuppressWarnings("LockOnNonEnclosingClassLiteral") // DiSNI guards the field with this lock.
  public static void install() {
    synchronized (RdmaProvider.class) {
      try {
        Field field = RdmaProvider.class.getDeclaredField("provider");
        field.setAccessible(true);
        Object current = field.get(null);
        if (current == null) {
          ReplacementClasses.define();
          field.set(null, new Provider());
        } else if (!(current instanceof Provider)) {
          throw new LinkageError("DiSNI runs on " + current.getClass().getName());
        }
      } catch (LinkageError e) {
        throw new IllegalStateException(
            "cannot install nm4j, as DiSNI is already in use; call Disni.install() earlier, or"
                + " start the JVM with -javaagent:nm-disni-agent.jar",
            e);
      } catch (ReflectiveOperationException | IOException e) {
        throw new IllegalStateException("cannot install nm4j: it needs DiSNI 2.1", e);
      }
    }
  }
}
