package io.nm4j.ranks.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Needs gcc, pkg-config and the PMIx headers. */
@Tag("full")
class PmixHeaderTest {
  @Test
  void layoutsAndConstantsAgreeWithTheHeaders(@TempDir Path directory) throws Exception {
    Map<String, Number> numbers = new LinkedHashMap<>();
    numbers.put("sizeof(pmix_proc_t)", Pmix.PROC.byteSize());
    numbers.put("offsetof(pmix_proc_t, rank)", Pmix.offset(Pmix.PROC, "rank"));
    numbers.put("sizeof(pmix_value_t)", Pmix.VALUE.byteSize());
    numbers.put("sizeof(pmix_data_type_t)", Short.BYTES);
    numbers.put("offsetof(pmix_value_t, data)", Pmix.offset(Pmix.VALUE, "data"));
    numbers.put("sizeof(pmix_info_t)", Pmix.INFO.byteSize());
    numbers.put("offsetof(pmix_info_t, value)", Pmix.offset(Pmix.INFO, "value"));
    numbers.put("sizeof(pmix_scope_t)", Byte.BYTES);
    numbers.put("(int) (PMIX_RANK_WILDCARD)", Pmix.RANK_WILDCARD);
    numbers.put("PMIX_GLOBAL", Pmix.GLOBAL);
    numbers.put("PMIX_BOOL", Pmix.BOOL);
    numbers.put("PMIX_STRING", Pmix.STRING);
    numbers.put("PMIX_UINT32", Pmix.UINT32);
    var source = new StringBuilder("#include <stddef.h>\n#include <pmix.h>\n");
    numbers.forEach(
        (c, java) -> source.append("_Static_assert(%s == %s, \"%1$s\");\n".formatted(c, java)));
    Map.of(
            "PMIX_JOB_SIZE", Pmix.JOB_SIZE,
            "PMIX_LOCAL_SIZE", Pmix.LOCAL_SIZE,
            "PMIX_COLLECT_DATA", Pmix.COLLECT_DATA,
            "PMIX_IMMEDIATE", Pmix.IMMEDIATE)
        .forEach(
            (c, java) ->
                source.append(
                    "_Static_assert(!__builtin_strcmp(%s, \"%s\"), \"%1$s\");\n"
                        .formatted(c, java)));
    Path file = Files.writeString(directory.resolve("check.c"), source);

    String compile = "gcc -fsyntax-only $(pkg-config --cflags pmix) \"$0\"";
    Process gcc =
        new ProcessBuilder("sh", "-c", compile, file.toString()).redirectErrorStream(true).start();
    String output = new String(gcc.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(gcc.waitFor()).as(output).isZero();
  }
}
