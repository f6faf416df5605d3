package io.nm4j.ffi;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Has the C compiler check each constant and layout that is not private, by its Java name. */
@Tag("full")
class HeadersTest {
  private static final List<Class<?>> WRAPPERS =
      List.of(
          Epoll.class,
          Errno.class,
          Fd.class,
          InetSocket.class,
          InheritedSocket.class,
          Limits.class,
          Mapping.class,
          MemoryFile.class,
          Readiness.class,
          UnixMessage.class,
          UnixSocket.class);
  private static final List<String> OURS = List.of("WOULD_BLOCK", "NO_FD", "HUNG_UP");
  private static final String PRELUDE =
      """
      #define _GNU_SOURCE
      #include <errno.h>
      #include <fcntl.h>
      #include <linux/magic.h>
      #include <linux/tcp.h>
      #include <netinet/in.h>
      #include <poll.h>
      #include <stddef.h>
      #include <sys/epoll.h>
      #include <sys/eventfd.h>
      #include <sys/mman.h>
      #include <sys/resource.h>
      #include <sys/socket.h>
      #include <sys/un.h>
      #include <sys/vfs.h>
      #include <unistd.h>
      """;

  private final List<String> facts = new ArrayList<>();

  @Test
  void constantsAndLayoutsMatchTheCHeaders(@TempDir Path directory) throws Exception {
    for (Class<?> wrapper : WRAPPERS) {
      for (Field field : wrapper.getDeclaredFields()) {
        int modifiers = field.getModifiers();
        if (Modifier.isStatic(modifiers)
            && !Modifier.isPrivate(modifiers)
            && !OURS.contains(field.getName())) {
          describe(field.getName(), field.get(null));
        }
      }
    }
    for (String user : List.of("EPOLL", "EFD", "SOCK")) {
      facts.add(user + "_CLOEXEC == O_CLOEXEC");
    }
    facts.add("EFD_NONBLOCK == O_NONBLOCK && SOCK_NONBLOCK == O_NONBLOCK");
    facts.add("CMSG_LEN(4) == sizeof(struct cmsghdr) + 4");
    StringBuilder source = new StringBuilder(PRELUDE);
    facts.forEach(fact -> source.append("_Static_assert(%s, \"%s\");\n".formatted(fact, fact)));
    Path file = Files.writeString(directory.resolve("facts.c"), source);

    Process gcc =
        new ProcessBuilder("gcc", "-fsyntax-only", file.toString())
            .redirectErrorStream(true)
            .start();

    assertThat(gcc.inputReader().readAllAsString()).isEmpty();
    assertThat(gcc.waitFor()).isZero();
    assertThat(facts).contains("EAGAIN == 11", "sizeof(struct msghdr) == 56");
  }

  private void describe(String name, Object value) {
    if (value instanceof Number number) {
      facts.add(name + " == " + number);
    } else if (value instanceof StructLayout struct) {
      String type = "struct " + name.replace("_PREFIX", "").toLowerCase(Locale.ROOT);
      String relation = name.endsWith("_PREFIX") ? ">=" : "==";
      facts.add("sizeof(%s) %s %d".formatted(type, relation, struct.byteSize()));
      for (MemoryLayout member : struct.memberLayouts()) {
        member.name().ifPresent(field -> describeMember(type, struct, field, member));
      }
    }
  }

  private void describeMember(String type, StructLayout struct, String field, MemoryLayout member) {
    facts.add(
        "offsetof(%s, %s) == %d".formatted(type, field, struct.byteOffset(groupElement(field))));
    facts.add("sizeof(((%s *) 0)->%s) == %d".formatted(type, field, member.byteSize()));
  }
}
