package io.nm4j.verbs.libibverbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.verbs.Access;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writes the binding's layouts and constants as static assertions, and compiles them with gcc. */
@Tag("full")
class HeaderTest {
  @TempDir Path folder;
  private final List<String> claims = new ArrayList<>();

  @Test
  void everyStructHasTheHeadersLayout() throws Exception {
    claimStructs(Structs.class);
    for (String member : List.of("wr_id", "next", "sg_list", "num_sge")) {
      claim(
          "offsetof(struct ibv_send_wr, " + member + ")", Layouts.offset(Structs.RECV_WR, member));
    }
    claim("sizeof(struct ibv_grh)", Completions.GRH_BYTES);

    assertThat(claims).hasSizeGreaterThan(400);
    assertThat(compile()).isEmpty();
  }

  @Test
  void everyConstantHasTheHeadersValue() throws Exception {
    claimFields(Constants.class);
    claimFields(VerbsException.class);
    for (Attribute attribute : Attribute.values()) {
      claim("IBV_QP_" + attribute, Constants.field(attribute).mask());
      claims.add("sizeof(((struct ibv_qp_attr *) 0)->" + Constants.field(attribute).member() + ")");
    }
    for (int mtu = 256; mtu <= 4096; mtu *= 2) {
      claim("IBV_MTU_" + mtu, Constants.mtuCode(mtu));
    }
    claim("IBV_ACCESS_LOCAL_WRITE", Access.LOCAL_WRITE);
    claim("IBV_ACCESS_REMOTE_WRITE", Access.REMOTE_WRITE);
    claim("IBV_ACCESS_REMOTE_READ", Access.REMOTE_READ);
    claim("IBV_ACCESS_REMOTE_ATOMIC", Access.REMOTE_ATOMIC);
    claim("IBV_ACCESS_RELAXED_ORDERING", Access.RELAXED_ORDERING);
    claim("IBV_SEND_FENCE", SendList.FENCE);
    claim("IBV_SEND_SIGNALED", SendList.SIGNALLED);
    claim("IBV_SEND_SOLICITED", SendList.SOLICITED);
    claim("IBV_SEND_INLINE", SendList.INLINE);

    assertThat(compile()).isEmpty();
  }

  @Test
  void everyEnumHasTheHeadersOrder() throws Exception {
    claimOrder(Port.State.values(), "IBV_PORT_", "");
    claimOrder(Device.Transport.values(), "IBV_TRANSPORT_", "INFINIBAND=IB");
    claimOrder(QueuePair.State.values(), "IBV_QPS_", "ERROR=ERR");
    claimOrder(GidEntry.Type.values(), "IBV_GID_TYPE_", "INFINIBAND=IB");
    claimOrder(DeviceLimits.Atomics.values(), "IBV_ATOMIC_", "DEVICE=HCA GLOBAL=GLOB");
    claimOrder(
        Opcode.values(),
        "IBV_WR_",
        "WRITE=RDMA_WRITE READ=RDMA_READ IMMEDIATE=IMM COMPARE=ATOMIC_CMP SWAP=SWP"
            + " FETCH=ATOMIC_FETCH");
    claimOrder(
        Status.values(),
        "IBV_WC_",
        "REMOTE_INVALID_RD_REQUEST=REM_INV_RD_REQ_ERR INVALID_REQUEST=INV_REQ_ERR"
            + " BAD_RESPONSE=BAD_RESP_ERR INVALID_EEC_NUMBER=INV_EECN_ERR"
            + " INVALID_EEC_STATE=INV_EEC_STATE_ERR RESPONSE_TIMEOUT=RESP_TIMEOUT_ERR ERROR=ERR"
            + " LOCAL=LOC REMOTE=REM LENGTH=LEN OPERATION=OP PROTECTION=PROT WINDOW=MW"
            + " FLUSHED=WR_FLUSH_ERR EXCEEDED=EXC_ERR VIOLATION=VIOL_ERR ABORTED=ABORT_ERR");
    claimOrder(
        AsyncEvent.Type.values(),
        "IBV_EVENT_",
        "ERROR=ERR REQUEST=REQ COMMUNICATION_ESTABLISHED=COMM_EST MIGRATED=MIG MIGRATION=MIG"
            + " LAST=QP_LAST OTHER=WQ_FATAL");

    assertThat(compile()).isEmpty();
  }

  @Test
  void everyFunctionIsExported() {
    assertThat(IbvFunction.values())
        .allMatch(function -> IbvFunction.LIBRARY.has(function.symbol()));
  }

  @Test
  void connectionManagementAgreesWithItsHeaderAndLibrary() throws Exception {
    claimStructs(CmStructs.class);
    claimFields(CmConstants.class);
    claimOrder(CmEvent.Type.values(), "RDMA_CM_EVENT_", "");

    assertThat(claims).hasSizeGreaterThan(100);
    assertThat(compile()).isEmpty();
    assertThat(CmFunction.values()).allMatch(function -> CmFunction.LIBRARY.has(function.symbol()));
  }

  @Test
  void aWrongClaimIsCaught() throws Exception {
    claim("offsetof(struct ibv_wc, status)", 4);

    assertThat(compile()).contains("static assertion failed");
  }

  private void claimStructs(Class<?> holder) throws IllegalAccessException {
    for (Field field : holder.getDeclaredFields()) {
      if (!Modifier.isPrivate(field.getModifiers())) {
        StructLayout layout = (StructLayout) field.get(null);
        String type = "struct " + layout.name().orElseThrow();
        String relation = field.getName().endsWith("_HEAD") ? ">=" : "==";
        claims.add("sizeof(%s) %s %d".formatted(type, relation, layout.byteSize()));
        claimMembers(type, layout, layout, "");
      }
    }
  }

  private void claimMembers(String type, StructLayout root, GroupLayout group, String prefix) {
    for (MemoryLayout member : group.memberLayouts()) {
      if (member.name().isPresent()) {
        String path = prefix + member.name().get();
        claim("offsetof(%s, %s)".formatted(type, path), Layouts.offset(root, path));
        claim("sizeof(((%s *) 0)->%s)".formatted(type, path), member.byteSize());
        if (member instanceof GroupLayout inner) {
          claimMembers(type, root, inner, path + ".");
        }
      }
    }
  }

  private void claimFields(Class<?> holder) throws IllegalAccessException {
    for (Field field : holder.getDeclaredFields()) {
      if (field.getType() == int.class && Modifier.isStatic(field.getModifiers())) {
        claim(field.getName(), field.getInt(null));
      }
    }
  }

  /** Each C name is derived from the Java name, so values that changed places are caught. */
  private void claimOrder(Enum<?>[] values, String prefix, String spellings) {
    for (Enum<?> value : values) {
      String name = value.name();
      for (String spelling : spellings.isEmpty() ? new String[0] : spellings.split(" ", -1)) {
        String[] sides = spelling.split("=", -1);
        name = name.replace(sides[0], sides[1]);
      }
      claim(prefix + name, Constants.code(value));
    }
  }

  private void claim(String expression, long value) {
    claims.add(expression + " == " + value);
  }

  /** The compiler's complaints. */
  private String compile() throws Exception {
    StringBuilder source =
        new StringBuilder("#include <infiniband/verbs.h>\n#include <rdma/rdma_cma.h>\n");
    claims.forEach(claim -> source.append("_Static_assert(%1$s, \"%1$s\");\n".formatted(claim)));
    Path file = Files.writeString(folder.resolve("claims.c"), source);
    ProcessBuilder builder = new ProcessBuilder("gcc", "-fsyntax-only", file.toString());
    builder.environment().put("LC_ALL", "C");
    Process gcc = builder.redirectErrorStream(true).start();
    String output = new String(gcc.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    return gcc.waitFor() == 0 ? "" : "gcc failed: " + output;
  }
}
