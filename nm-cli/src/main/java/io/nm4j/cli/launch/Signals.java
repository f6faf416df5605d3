package io.nm4j.cli.launch;

import java.io.IOException;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;

/** The signals that the launcher passes on to its ranks. */
enum Signals {
  HUP(1),
  INT(2),
  TERM(15),
  /** Batch systems send this as a warning, so it does not end the job. */
  USR1(10),
  /** Also a warning. A JVM uses it for itself, unless {@link #JVM_SIGNAL} names another. */
  USR2(12),
  TSTP(20),
  CONT(18);

  private static final String JVM_SIGNAL = "_JAVA_SR_SIGNUM";

  private final int number;

  Signals(int number) {
    this.number = number;
  }

  boolean endsJob() {
    return this == HUP || this == INT || this == TERM;
  }

  /** The status that a shell reports for a process that this signal ended. */
  int exitStatus() {
    return 128 + number;
  }

  /** Runs an action in place of the JVM's own response. */
  void handle(Runnable action) {
    if (this == USR2 && System.getenv(JVM_SIGNAL) == null) {
      return;
    }
    // By reflection, as javac has a warning for sun.misc.Signal that cannot be turned off.
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      var run =
          MethodHandles.publicLookup()
              .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
              .bindTo(action);
      signal
          .getMethod("handle", signal, handler)
          .invoke(
              null,
              signal.getConstructor(String.class).newInstance(name()),
              MethodHandleProxies.asInterfaceInstance(
                  handler, MethodHandles.dropArguments(run, 0, signal)));
    } catch (ReflectiveOperationException _) {
      // As with -Xrs. The signal then ends the launcher, and the cleanup process kills the ranks.
    }
  }

  void send(List<ProcessHandle> processes) throws IOException, InterruptedException {
    if (this == TERM) {
      processes.forEach(ProcessHandle::destroy);
      return;
    }
    // The kernel discards TSTP in a process group that has no controlling shell, and never STOP.
    String name = this == TSTP ? "STOP" : name();
    var command = new ArrayList<>(List.of("/bin/sh", "-c", "kill -s \"$0\" \"$@\"", name));
    processes.forEach(process -> command.add(Long.toString(process.pid())));
    new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start().waitFor();
  }
}
