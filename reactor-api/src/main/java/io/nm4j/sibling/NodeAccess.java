package io.nm4j.sibling;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.core.Engine;
import io.nm4j.core.Platform;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.progress.Progress;
import io.nm4j.core.progress.Wakeups;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.wire.Contact;
import io.nm4j.service.FixedAddress;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;

/**
 * Reaches the package-private side of the API, so that none of it need be public. Safe for any
 * thread; the methods that wait for the engine must not be called from a callback.
 */
@SuppressWarnings("exports") // Its callers read the engine themselves.
public final class NodeAccess {
  private static final MethodHandle ENGINE = getter(Node.class, "engine", Engine.class);
  private static final MethodHandle PROGRESS = getter(Node.class, "progress", Progress.class);
  private static final MethodHandle SETTINGS = getter(Node.class, "settings", Settings.class);
  private static final MethodHandle RESOLVE = getter(NodeConfig.class, "resolve", Settings.class);
  private static final MethodHandle CORE = getter(Gate.class, "core", GateCore.class);
  private static final MethodHandle EXCEPTION =
      function(Node.class, "exception", Throwable.class, Failure.class);
  private static final MethodHandle OPEN = function(Node.class, "open", Node.class, Settings.class);
  private static final MethodHandle FIND =
      function(Node.class, "find", Mono.class, Node.class, FixedAddress.class);

  private NodeAccess() {}

  /** A node with no thread, whose caller adds the drivers and then steps the engine's loop. */
  public static Node threadless(Settings settings, Platform platform, Consumer<Engine> addDrivers) {
    MethodType type =
        MethodType.methodType(
            void.class, Settings.class, Platform.class, Wakeups.class, Consumer.class);
    try {
      return (Node)
          inside()
              .findConstructor(Node.class, type)
              .invoke(settings, platform, new Wakeups(), addDrivers);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  public static Engine engine(Node node) {
    return (Engine) call(ENGINE, node);
  }

  public static Progress progress(Node node) {
    return (Progress) call(PROGRESS, node);
  }

  public static Settings settings(Node node) {
    return (Settings) call(SETTINGS, node);
  }

  /** The settings that a node opened with this configuration would have. */
  public static Settings settings(NodeConfig config) {
    return (Settings) call(RESOLVE, config);
  }

  public static GateCore core(Gate gate) {
    return (GateCore) call(CORE, gate);
  }

  /** The exception that tells a user of a failure. */
  public static Throwable exception(Failure failure) {
    return (Throwable) call(EXCEPTION, failure);
  }

  /** A rank's URL, widened by what lets the other ranks {@link #preconnect}. */
  public static NodeUrl wideUrl(Node node, int rank, int size) {
    return NodeUrl.parse(inLoop(node, () -> engine(node).wideContact(rank, size)).encode());
  }

  /** Prepares links to the other ranks. Every rank must have done so before any uses a gate. */
  public static void preconnect(Node node, int myRank, List<NodeUrl> wideUrls) {
    for (int rank = 0; rank < wideUrls.size(); rank++) {
      int peerRank = rank;
      Contact peer = Contact.parse(wideUrls.get(rank).encode());
      if (rank != myRank) {
        inLoop(
            node,
            () -> {
              engine(node).preconnect(peerRank, peer);
              return peer;
            });
      }
    }
  }

  /** Stops the node from spinning, unless the user has set how long it should. */
  public static void oversubscribed(Node node) {
    if (!settings(node).has(EngineSettings.SPIN)) {
      progress(node).spinFor(0);
    }
  }

  static Node open(Settings settings) {
    return (Node) call(OPEN, settings);
  }

  /** The URL of the node that is at an address now. */
  static Mono<NodeUrl> find(Node node, FixedAddress address) {
    return ((Mono<?>) call(MethodHandles.insertArguments(FIND, 0, node), address))
        .cast(NodeUrl.class);
  }

  private static <T> T inLoop(Node node, Supplier<T> task) {
    return CompletableFuture.supplyAsync(task, engine(node).loop()::submit).join();
  }

  private static Object call(MethodHandle method, Object argument) {
    try {
      return method.invoke(argument);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  private static MethodHandle getter(Class<?> owner, String name, Class<?> type) {
    try {
      return inside().findVirtual(owner, name, MethodType.methodType(type));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(name, e);
    }
  }

  private static MethodHandle function(
      Class<?> owner, String name, Class<?> type, Class<?>... parameters) {
    try {
      return inside().findStatic(owner, name, MethodType.methodType(type, parameters));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(name, e);
    }
  }

  private static MethodHandles.Lookup inside() throws IllegalAccessException {
    return MethodHandles.privateLookupIn(Node.class, MethodHandles.lookup());
  }
}
