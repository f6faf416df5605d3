package io.nm4j.softhca;

import static io.nm4j.verbs.Attribute.ACCESS_FLAGS;
import static io.nm4j.verbs.Attribute.DEST_QPN;
import static io.nm4j.verbs.Attribute.MAX_DEST_RD_ATOMIC;
import static io.nm4j.verbs.Attribute.MAX_QP_RD_ATOMIC;
import static io.nm4j.verbs.Attribute.MIN_RNR_TIMER;
import static io.nm4j.verbs.Attribute.PATH_MTU;
import static io.nm4j.verbs.Attribute.PKEY_INDEX;
import static io.nm4j.verbs.Attribute.PORT;
import static io.nm4j.verbs.Attribute.QKEY;
import static io.nm4j.verbs.Attribute.RETRY_CNT;
import static io.nm4j.verbs.Attribute.RNR_RETRY;
import static io.nm4j.verbs.Attribute.RQ_PSN;
import static io.nm4j.verbs.Attribute.SQ_PSN;
import static io.nm4j.verbs.Attribute.TIMEOUT;

import io.nm4j.softhca.wire.Psn;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePair.State;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.VerbsException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which changes of state a queue pair may make, and with which attributes. */
final class StateTransitions {
  private static final String MODIFY = "modify a queue pair";

  private record Rule(List<Attribute> required, List<Attribute> optional) {}

  private StateTransitions() {}

  /** Throws unless the change is allowed in every respect. */
  static void check(Adapter adapter, QueuePair.Type type, State from, QueuePairAttributes change) {
    String problem = problem(type, from, change);
    if (problem != null) {
      String what = "move a %s queue pair from %s to %s".formatted(type, from, change.state());
      throw adapter.error(VerbsException.EINVAL, what, problem);
    }
    change.values().forEach((attribute, value) -> checkValue(adapter, attribute, value));
  }

  private static @Nullable String problem(
      QueuePair.Type type, State from, QueuePairAttributes change) {
    Rule rule = rule(type, from, change.state());
    if (rule == null) {
      return "the device has no such transition";
    }
    for (Attribute attribute : Attribute.values()) {
      boolean given = change.values().containsKey(attribute);
      if (given != rule.required.contains(attribute) && !rule.optional.contains(attribute)) {
        return attribute + (given ? " does not belong" : " is missing");
      }
    }
    boolean needsPath = change.state() == State.RTR && type != QueuePair.Type.UD;
    if (needsPath != (change.path() != null)) {
      return needsPath ? "the path is missing" : "a path does not belong";
    }
    return null;
  }

  private static @Nullable Rule rule(QueuePair.Type type, State from, State to) {
    Attribute accessControl = type == QueuePair.Type.UD ? QKEY : ACCESS_FLAGS;
    List<Attribute> basics = List.of(PKEY_INDEX, PORT, accessControl);
    List<Attribute> tunable =
        type == QueuePair.Type.RC ? List.of(accessControl, MIN_RNR_TIMER) : List.of(accessControl);
    if (to == State.RESET || (to == State.ERROR && from != State.RESET)) {
      return new Rule(List.of(), List.of());
    } else if (from == State.RESET && to == State.INIT) {
      return new Rule(basics, List.of());
    } else if (from == State.INIT && to == State.INIT) {
      return new Rule(List.of(), basics);
    } else if (from == State.INIT && to == State.RTR) {
      return new Rule(
          switch (type) {
            case RC -> List.of(PATH_MTU, DEST_QPN, RQ_PSN, MAX_DEST_RD_ATOMIC, MIN_RNR_TIMER);
            case UC -> List.of(PATH_MTU, DEST_QPN, RQ_PSN);
            case UD -> List.of();
          },
          List.of(accessControl, PKEY_INDEX));
    } else if (from == State.RTR && to == State.RTS) {
      return new Rule(
          type == QueuePair.Type.RC
              ? List.of(SQ_PSN, MAX_QP_RD_ATOMIC, RETRY_CNT, RNR_RETRY, TIMEOUT)
              : List.of(SQ_PSN),
          tunable);
    }
    boolean resumes = to == State.RTS && (from == State.RTS || from == State.SQE);
    return resumes ? new Rule(List.of(), tunable) : null;
  }

  private static void checkValue(Adapter adapter, Attribute attribute, int value) {
    PortSettings port = adapter.port.settings();
    if (attribute == QKEY && value < 0) {
      throw adapter.error(VerbsException.EPERM, MODIFY, "a Q_Key's top bit is privileged");
    } else if (attribute == PATH_MTU && !PortSettings.isMtu(value)) {
      throw adapter.error(VerbsException.EINVAL, MODIFY, value + " is no MTU");
    }
    int max =
        switch (attribute) {
          case ACCESS_FLAGS -> Access.ALL;
          case PKEY_INDEX -> port.partitionKeys().size() - 1;
          case PORT -> SoftPort.NUMBER;
          case QKEY -> Integer.MAX_VALUE;
          case PATH_MTU -> port.mtu();
          case TIMEOUT, MIN_RNR_TIMER -> 31;
          case RETRY_CNT, RNR_RETRY -> 7;
          case RQ_PSN, SQ_PSN, DEST_QPN -> Psn.MASK;
          case MAX_QP_RD_ATOMIC, MAX_DEST_RD_ATOMIC -> Profile.MAX_RD_ATOMIC;
        };
    adapter.require(MODIFY, attribute.name(), value, attribute == PORT ? SoftPort.NUMBER : 0, max);
  }
}
