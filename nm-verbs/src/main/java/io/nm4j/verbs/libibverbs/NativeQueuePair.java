package io.nm4j.verbs.libibverbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.SharedReceiveQueue;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.ToLongBiFunction;

/** An {@code ibv_qp}. */
final class NativeQueuePair extends Handle implements QueuePair {
  private final DataPathOp postSend;
  private final DataPathOp postReceive;
  private final int number;
  private final Capacities capacities;
  private final boolean datagrams;
  private final boolean sharesReceives;

  private NativeQueuePair(Context context, long pointer, QueuePairSpec spec, Struct granted) {
    super(context, "a queue pair", pointer, IbvFunction.IBV_DESTROY_QP);
    postSend = DataPathOp.of(context.pointer(), "post_send");
    postReceive = DataPathOp.of(context.pointer(), "post_recv");
    number = new Struct(Structs.QP_HEAD, pointer).getInt("qp_num");
    datagrams = spec.type() == Type.UD;
    sharesReceives = spec.sharedReceives() != null;
    capacities =
        new Capacities(
            granted.getInt("cap.max_send_wr"),
            granted.getInt("cap.max_recv_wr"),
            granted.getInt("cap.max_send_sge"),
            granted.getInt("cap.max_recv_sge"),
            granted.getInt("cap.max_inline_data"));
  }

  static NativeQueuePair create(NativeDomain domain, QueuePairSpec spec) {
    return create(
        domain,
        spec,
        (what, init) -> IbvFunction.IBV_CREATE_QP.create(what, domain.pointer(), init));
  }

  /** The creator gets the action's description, for errors, and an {@code ibv_qp_init_attr}. */
  static NativeQueuePair create(
      NativeDomain domain, QueuePairSpec spec, ToLongBiFunction<String, Long> creator) {
    Capacities wanted = spec.capacities();
    SharedReceiveQueue shared = spec.sharedReceives();
    int type =
        switch (spec.type()) {
          case RC -> Constants.IBV_QPT_RC;
          case UC -> Constants.IBV_QPT_UC;
          case UD -> Constants.IBV_QPT_UD;
        };
    try (Arena arena = Arena.ofConfined()) {
      Struct init =
          Struct.allocate(arena, Structs.QP_INIT_ATTR)
              .set("qp_type", type)
              .set("send_cq", ((Handle) spec.sendCompletions()).pointer())
              .set("recv_cq", ((Handle) spec.receiveCompletions()).pointer())
              .set("srq", shared == null ? 0 : ((Handle) shared).pointer())
              .set("cap.max_send_wr", wanted.sendDepth())
              .set("cap.max_send_sge", wanted.sendBuffers())
              .set("cap.max_recv_wr", shared == null ? wanted.receiveDepth() : 0)
              .set("cap.max_recv_sge", shared == null ? wanted.receiveBuffers() : 0)
              .set("cap.max_inline_data", wanted.inlineBytes());
      String what =
          "create a queue pair (%s, %s) on %s".formatted(spec.type(), wanted, domain.context.name);
      long pointer = creator.applyAsLong(what, init.address());
      return new NativeQueuePair(domain.context, pointer, spec, init);
    }
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public Capacities capacities() {
    return capacities;
  }

  @Override
  public void modify(QueuePairAttributes change) {
    try (Arena arena = Arena.ofConfined()) {
      Struct struct = Struct.allocate(arena, Structs.QP_ATTR);
      struct.set("qp_state", Constants.code(change.state()));
      int mask = Constants.IBV_QP_STATE;
      for (Attribute attribute : change.values().keySet()) {
        Constants.AttributeField field = Constants.field(attribute);
        int value = change.get(attribute);
        struct.set(
            field.member(), attribute == Attribute.PATH_MTU ? Constants.mtuCode(value) : value);
        mask |= field.mask();
      }
      AddressVector path = change.path();
      if (path != null) {
        AddressVectors.write(struct.part("ah_attr", Structs.AH_ATTR), path);
        mask |= Constants.IBV_QP_AV;
      }
      String what = "move queue pair %d on %s to %s".formatted(number, context.name, change);
      IbvFunction.IBV_MODIFY_QP.check(what, pointer(), struct.address(), mask);
    }
  }

  @Override
  public QueuePairAttributes query() {
    try (Arena arena = Arena.ofConfined()) {
      Struct struct = Struct.allocate(arena, Structs.QP_ATTR);
      int mask = Constants.IBV_QP_STATE | Constants.IBV_QP_AV;
      for (Attribute attribute : Attribute.values()) {
        mask |= Constants.field(attribute).mask();
      }
      long init = arena.allocate(Structs.QP_INIT_ATTR).address();
      IbvFunction.IBV_QUERY_QP.check("query " + this, pointer(), struct.address(), mask, init);
      Map<Attribute, Integer> values = new EnumMap<>(Attribute.class);
      for (Attribute attribute : Attribute.values()) {
        int value = struct.getInt(Constants.field(attribute).member());
        values.put(attribute, attribute == Attribute.PATH_MTU ? Constants.mtuBytes(value) : value);
      }
      AddressVector path = AddressVectors.read(struct.part("ah_attr", Structs.AH_ATTR));
      return new QueuePairAttributes(
          Constants.decode(State.values(), struct.getInt("qp_state")),
          values,
          datagrams || path.port() == 0 ? null : path);
    }
  }

  @Override
  public void post(SendList sends) {
    NativeSendList list = (NativeSendList) sends;
    if (datagrams && list.addressed() < list.size()) {
      list.clear();
      throw new VerbsException(
          VerbsException.EINVAL, "cannot post to " + this + ": a datagram has no destination");
    }
    list.post(postSend, this);
  }

  @Override
  public void post(ReceiveList receives) {
    // Some providers would write through the receive queue that such a queue pair lacks.
    if (sharesReceives) {
      receives.clear();
      throw new VerbsException(
          VerbsException.EINVAL, "cannot post to " + this + ": it uses a shared receive queue");
    }
    ((NativeReceiveList) receives).post(postReceive, this);
  }

  @Override
  public void attach(Gid group, int lid) {
    multicast(IbvFunction.IBV_ATTACH_MCAST, "join ", group, lid);
  }

  @Override
  public void detach(Gid group, int lid) {
    multicast(IbvFunction.IBV_DETACH_MCAST, "leave ", group, lid);
  }

  private void multicast(IbvFunction function, String verb, Gid group, int lid) {
    try (Arena arena = Arena.ofConfined()) {
      long gid =
          arena
              .allocateFrom(
                  JAVA_LONG, Long.reverseBytes(group.high()), Long.reverseBytes(group.low()))
              .address();
      function.check(verb + group + " with " + this, pointer(), gid, lid);
    }
  }
}
