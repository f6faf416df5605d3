package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Contract.OTHER_TAG;
import static io.nm4j.integration.contract.Contract.TAG;

import io.nm4j.Gate;
import io.nm4j.Node;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/** The programs with which the {@link ShortageContract} burdens a {@link PeerJvm}. */
final class ShortagePrograms {
  private ShortagePrograms() {}

  /** Takes all descriptors but a given number, until a message comes on the other tag. */
  static final class TakeDescriptors implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) throws Exception {
      // Tests load classes from directories, and that takes a descriptor for each.
      try (Node other = Node.open()) {
        PeerJvm.echo(other.gate(node.url()));
      }
      await(node.gate(node.url()).send(OTHER_TAG, new byte[0]).and(node.receiveOne(OTHER_TAG)));
      Cluster.awaitThat("its link has gone", () -> node.gates().size() <= 2);
      CompletableFuture<?> release = gate.receiveOne(OTHER_TAG).toFuture();
      List<FileInputStream> taken = new ArrayList<>();
      try {
        while (taken.size() < 1024) {
          taken.add(new FileInputStream("/dev/null"));
        }
      } catch (FileNotFoundException exhausted) {
        for (int i = Integer.parseInt(arguments.getFirst()); i > 0; i--) {
          taken.removeLast().close();
        }
        System.out.println("taken");
      }
      release.get();
      for (FileInputStream file : taken) {
        file.close();
      }
    }
  }

  static final class TakeDirectMemory implements PeerProgram {
    private static final List<ByteBuffer> TAKEN = new ArrayList<>();

    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      try {
        while (TAKEN.size() < 1024) {
          TAKEN.add(ByteBuffer.allocateDirect(4096));
        }
      } catch (OutOfMemoryError exhausted) {
        System.out.println("taken");
      }
    }
  }

  /** Sends from an interrupted thread, while it interrupts each of the node's own. */
  static final class Interrupt implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      for (int i = 0; i < 100; i++) {
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().startsWith("nm4j"))
            .forEach(Thread::interrupt);
        Thread.currentThread().interrupt();
        gate.send(TAG, Payloads.of(i, 1000)).subscribe();
      }
      System.out.println(Thread.interrupted() ? "interrupted" : "the interrupt was lost");
    }
  }

  /** Prints the descriptors without close-on-exec that two connected nodes have opened. */
  static final class ListInheritable implements PeerProgram {
    private static final int O_CLOEXEC = 0x80000;

    @Override
    public void run(Node node, Gate gate, List<String> arguments) throws IOException {
      // The JDK keeps some descriptors of its own from the first use of a socket.
      try (Node warmUp = Node.open()) {
        PeerJvm.echo(warmUp.gate(node.url()));
      }
      Set<String> before = inheritable();
      try (Node other = Node.open();
          var _ = other.allocate(4096)) {
        PeerJvm.echo(other.gate(node.url()));
        Set<String> added = inheritable();
        added.removeAll(before);
        System.out.println(added);
      }
    }

    /** Leaves out ordinary files, which are the class path's. */
    private static Set<String> inheritable() throws IOException {
      Set<String> found = new TreeSet<>();
      for (String fd : new File("/proc/self/fd").list()) {
        try {
          String target = Files.readSymbolicLink(Path.of("/proc/self/fd", fd)).toString();
          String flags = Files.readAllLines(Path.of("/proc/self/fdinfo", fd)).get(1);
          if (target.contains(":")
              && (Integer.parseInt(flags.replaceAll("\\D", ""), 8) & O_CLOEXEC) == 0) {
            found.add(fd + " " + target);
          }
        } catch (NoSuchFileException closedMeanwhile) {
          // The listing's own descriptor is one.
        }
      }
      return found;
    }
  }

  /** Sends each message on the usual tag back, in order. */
  static final class EchoStreams implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      node.receive(TAG)
          .flatMap(message -> message.source().send(TAG, message.bytes()).onErrorComplete())
          .subscribe();
    }
  }
}
