package io.nm4j.cli.doctor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads sysfs, procfs and /dev under a root directory. Outside Linux all results are empty. */
record SystemFiles(Path root) {
  private static final Pattern LOCKED = Pattern.compile("Max locked memory +(\\w+) +(\\w+)");
  private static final String MELLANOX = "0x15b3";

  /** The result of opening a device file. */
  enum Access {
    GRANTED,
    /** The kernel has the device, and offers no verbs for it. */
    NO_VERBS,
    MISSING,
    /** Refused by the file's owner and mode. */
    DENIED,
    /** Refused by a device cgroup, or for another reason. */
    BLOCKED
  }

  /** The locked-memory limits, each {@code Long.MAX_VALUE} for none. */
  record Limit(long soft, long hard) {}

  boolean isContainer() {
    return Stream.of(
            ".dockerenv",
            "run/.containerenv",
            "run/systemd/container",
            "run/secrets/kubernetes.io",
            ".singularity.d")
        .anyMatch(marker -> Files.exists(root.resolve(marker)));
  }

  /** The RDMA devices that the kernel has, whether or not this process can use them. */
  List<String> devices() {
    return list("sys/class/infiniband");
  }

  /** The PCI addresses of the cards that are made for RDMA. */
  List<String> cards() {
    return list("sys/bus/pci/devices").stream()
        .filter(
            card -> {
              String kind = read("sys/bus/pci/devices/" + card + "/class");
              return kind.startsWith("0x0207")
                  || kind.startsWith("0x0c06")
                  || (kind.startsWith("0x0200")
                      && read("sys/bus/pci/devices/" + card + "/vendor").equals(MELLANOX));
            })
        .toList();
  }

  /** The file through which a device is used, such as {@code /dev/infiniband/uverbs0}. */
  Optional<String> node(String device) {
    return list("sys/class/infiniband_verbs").stream()
        .filter(name -> read("sys/class/infiniband_verbs/" + name + "/ibdev").equals(device))
        .map(name -> "/dev/infiniband/" + name)
        .findFirst();
  }

  /** Opens the device file, since a container may show one that it does not allow to be opened. */
  Access access(String device) {
    Optional<String> node = node(device);
    if (node.isEmpty()) {
      return Access.NO_VERBS;
    }
    try {
      FileChannel.open(
              root.resolve(node.get().substring(1)),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE)
          .close();
      return Access.GRANTED;
    } catch (NoSuchFileException e) {
      return Access.MISSING;
    } catch (AccessDeniedException e) {
      return Access.DENIED;
    } catch (IOException e) {
      return Access.BLOCKED;
    }
  }

  /** One of a port's files, such as {@code rate}; empty if it has none. */
  String portFile(String device, int port, String name) {
    return read("sys/class/infiniband/" + device + "/ports/" + port + "/" + name);
  }

  Optional<Limit> lockedMemory() {
    Matcher line = LOCKED.matcher(read("proc/self/limits"));
    return line.find()
        ? Optional.of(new Limit(bytes(line.group(1)), bytes(line.group(2))))
        : Optional.empty();
  }

  private static long bytes(String word) {
    return word.matches("\\d{1,18}") ? Long.parseLong(word) : Long.MAX_VALUE;
  }

  private List<String> list(String directory) {
    try (Stream<Path> files = Files.list(root.resolve(directory))) {
      return files.map(file -> String.valueOf(file.getFileName())).sorted().toList();
    } catch (IOException _) {
      return List.of();
    }
  }

  private String read(String file) {
    try {
      return Files.readString(root.resolve(file), ISO_8859_1).strip();
    } catch (IOException _) {
      return "";
    }
  }
}
