package io.nm4j.ranks;

import io.nm4j.core.spi.Failure;
import io.nm4j.ranks.AgreementMessage.Revocation;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/**
 * A call of {@code agree} or {@code shrink}, which has its place among the world's agreements. A
 * cancel only stops the signal, since the other ranks still need this one's part.
 */
final class AgreementMono<T> extends CallMono<T> {
  private final long number;
  private final String name;
  private final int value;
  private final Function<int[], T> result;

  /** The value is 0 or 1 for agree, and for shrink this rank's tag space in the new world. */
  private AgreementMono(Communicator comm, String name, int value, Function<int[], T> result) {
    super(comm);
    this.name = name;
    this.value = value;
    this.result = result;
    number = comm.agreementsCalled.getAndIncrement();
  }

  static Mono<Boolean> agree(Communicator comm, boolean flag) {
    return new AgreementMono<>(
        comm, "agree()", flag ? 1 : 0, values -> Arrays.stream(values).noneMatch(it -> it == 0));
  }

  static Mono<World> shrink(Communicator comm) {
    return new AgreementMono<>(
        comm,
        "shrink()",
        comm.job.newSpace(),
        spaces -> {
          int[] survivors =
              IntStream.range(0, comm.size).filter(it -> spaces[it] != Agreement.ABSENT).toArray();
          return new World(
              comm.job.newCommunicator(
                  Arrays.binarySearch(survivors, comm.rank),
                  Arrays.stream(survivors).map(comm::jobRankOf).toArray(),
                  Arrays.stream(survivors).map(it -> spaces[it]).toArray()),
              false);
        });
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    if (admitOnce(subscriber)) {
      subscriber.onSubscribe(new Subscription(subscriber));
    }
  }

  @Override
  public String toString() {
    return name;
  }

  private static boolean shrinks(int value) {
    return value > 1;
  }

  private final class Subscription extends CallSubscription<T> implements Agreements.Caller {
    private boolean entered;

    Subscription(CoreSubscriber<? super T> subscriber) {
      super(AgreementMono.this.comm, subscriber);
    }

    @Override
    public void run() {
      if (!entered) {
        entered = true;
        comm.agreements.enter(number, this);
      }
    }

    @Override
    void onCancel() {
      comm.loop.execute(this);
    }

    @Override
    public int value() {
      return value;
    }

    @Override
    public Revocation revokes() {
      return shrinks(value) ? Revocation.EVERYTHING : Revocation.COLLECTIVES;
    }

    @Override
    public void decided(int[] values) {
      if (values[comm.rank] == Agreement.ABSENT) {
        failed(
            Failure.lost(
                "the other ranks took rank %d for lost, and ended %s without it"
                    .formatted(comm.rank, name)));
      } else if (Arrays.stream(values)
          .anyMatch(it -> it != Agreement.ABSENT && shrinks(it) != shrinks(value))) {
        failed(
            Failure.caller(
                new CollectiveException(
                    "the ranks disagree on agreement %d: some called agree(), and some shrink()"
                        .formatted(number + 1))));
      } else if (settle()) {
        T outcome = result.apply(values);
        comm.signalLater(() -> signal(outcome));
      } else {
        abandon();
      }
    }

    @Override
    public void failed(Failure why) {
      abandon();
      if (settle()) {
        comm.signalLater(() -> signalFailure(why));
      }
    }

    @Override
    public String toString() {
      return name;
    }

    private void abandon() {
      if (shrinks(value)) {
        comm.job.watchdog.closeSpace(value);
      }
    }
  }
}
