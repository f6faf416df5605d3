package io.nm4j.ranks;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.receive.Arrival;
import io.nm4j.core.receive.Inbox;
import io.nm4j.core.receive.Matcher;
import io.nm4j.core.receive.Receive;
import io.nm4j.core.receive.Selector;
import io.nm4j.core.send.SingleSend;
import io.nm4j.core.time.Timers;
import java.lang.System.Logger.Level;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Sees to it that no rank waits for a collective that cannot end. Owned by the engine, except where
 * a method says otherwise.
 *
 * <p>A rank that fails tells the others, since most of them do not talk to the cause directly. And
 * a rank that has waited a while tells the ranks it waits for what it called. That finds
 * disagreements in which no message would ever cross, such as two ranks that each take the other
 * for the root.
 */
final class Referee extends Receive {
  private static final long ROUND = 100_000_000;
  private static final long TAG = 0;

  private final Job job;
  private final Matcher matcher;
  private final int noticeSpace;
  private final Timers.Timer timer;
  private final Int2ObjectHashMap<Group> groups = new Int2ObjectHashMap<>();
  private final BitSet closedSpaces = new BitSet();
  private final AtomicInteger unsent = new AtomicInteger();
  private boolean sweepDue;

  Referee(Job job, Matcher matcher, int noticeSpace) {
    super(new Selector(matcher, null, noticeSpace, TAG, -1), null);
    this.job = job;
    this.matcher = matcher;
    this.noticeSpace = noticeSpace;
    this.timer = job.loop.timers().timer(this::round);
  }

  void add(Group group) {
    groups.put(group.space(), group);
  }

  void close(Group group) {
    groups.remove(group.space());
    closedSpaces.set(group.space());
    group.close();
    sweepSoon();
  }

  @Override
  protected void registered() {
    matcher.dropWhen(this::isObsolete);
  }

  /** Messages may be queued that no one will take now, and they hold their gates' credit. */
  void sweepSoon() {
    if (!sweepDue) {
      sweepDue = true;
      job.loop.defer(
          () -> {
            sweepDue = false;
            matcher.dropObsolete();
          });
    }
  }

  private boolean isObsolete(Inbox inbox, int space, long tag) {
    if (space <= noticeSpace) {
      return false;
    }
    Group group = groups.get(space);
    return group != null ? group.isObsolete(inbox, tag) : closedSpaces.get(space);
  }

  void closeAll() {
    List.copyOf(groups.values()).forEach(this::close);
  }

  /** An exchange has begun. */
  void watch() {
    if (!timer.isSet()) {
      timer.setIn(ROUND);
    }
  }

  /** Whether every notice has left. Any thread. */
  boolean isQuiet() {
    return unsent.get() == 0;
  }

  void tell(Group group, int member, long number, Failure why) {
    post(group.jobRankOf(member), failure(why, group.spaceOf(member), number), false);
  }

  /** Asks about the exchanges that have long been pending. */
  void round() {
    for (Group group : List.copyOf(groups.values())) {
      for (Exchange<?> exchange : group.pending()) {
        watch();
        // Ever more seldom, as a rank may well compute for hours while the others wait.
        if (++exchange.age > 1 && Long.bitCount(exchange.age) == 1) {
          ask(group, exchange);
        }
      }
    }
  }

  private void ask(Group group, Exchange<?> exchange) {
    if (exchange.number >= 0) {
      exchange.awaited().stream().forEach(rank -> ask(group, exchange, rank, exchange.signature));
    }
    for (long half : exchange.halves()) {
      if (!exchange.hasDone(half)) {
        ask(group, exchange, Halves.partner(half), Halves.opposite(half, group.rank));
      }
    }
  }

  private void ask(Group group, Exchange<?> exchange, int member, long call) {
    post(
        group.jobRankOf(member),
        new Notice(
            Notice.Kind.WAITING,
            member,
            group.spaceOf(member),
            group.space(),
            job.rank,
            exchange.key,
            call,
            ""),
        false);
  }

  private void answer(Notice question) {
    Group group = groups.get(question.toSpace());
    if (closedSpaces.get(question.toSpace())) {
      post(
          question.fromJobRank(),
          new Notice(
              Notice.Kind.LEFT,
              question.rank(),
              /* toSpace= */ question.fromSpace(),
              /* fromSpace= */ question.toSpace(),
              job.rank,
              question.key(),
              0,
              ""),
          true);
    } else if (group != null && question.key() >= 0) {
      int asker = group.memberOf(question.fromJobRank());
      Failure why = group.compare(question.key(), question.signature(), asker);
      if (why != null) {
        tell(group, asker, question.key(), why);
      }
    } else if (group != null && group.halves.isOver(question.signature())) {
      long half = question.signature();
      Failure why = group.halves.epitaph(half, group.rank);
      post(
          question.fromJobRank(),
          failure(why, question.fromSpace(), Halves.opposite(half, group.rank)),
          true);
    }
  }

  @Override
  protected boolean take(Arrival message) {
    try {
      heed(Notice.decode(message.bytes()));
    } catch (RuntimeException e) {
      System.getLogger("io.nm4j").log(Level.WARNING, "ignored a bad notice from another rank", e);
    }
    return true;
  }

  private void heed(Notice notice) {
    Group group = groups.get(notice.toSpace());
    if (notice.kind() == Notice.Kind.WAITING) {
      answer(notice);
    } else if (group != null && notice.kind() == Notice.Kind.LEFT) {
      group.left(notice.key(), notice.rank());
    } else if (group != null) {
      group.failedElsewhere(
          notice.key(),
          switch (notice.kind()) {
            case FAILED_LOST -> Failure.lost(notice.text());
            case FAILED_CLOSED -> Failure.closed(notice.text());
            default -> Failure.caller(new CollectiveException(notice.text()));
          });
    }
  }

  private Notice failure(Failure why, int toSpace, long number) {
    Notice.Kind kind =
        switch (why.kind()) {
          case LOST -> Notice.Kind.FAILED_LOST;
          case CLOSED -> Notice.Kind.FAILED_CLOSED;
          default -> Notice.Kind.FAILED;
        };
    String text =
        why.cause() instanceof CollectiveException cause && cause.getMessage() != null
            ? cause.getMessage()
            : why.message();
    return new Notice(kind, 0, toSpace, 0, job.rank, number, 0, text);
  }

  /** A notice that says that nothing more will come must be the last thing that does. */
  private void post(int jobRank, Notice notice, boolean last) {
    SingleSend send;
    try {
      send =
          new SingleSend(job.core(jobRank).outbox(), noticeSpace, TAG, true, notice.encode()) {
            @Override
            protected void finished(@Nullable Failure failure) {
              unsent.decrementAndGet(); // A rank that cannot be told is not waiting either.
            }
          };
    } catch (RuntimeException noGate) {
      return; // This node is closing, which that rank will see for itself.
    }
    unsent.incrementAndGet();
    if (last) {
      send.startBehindReplies(); // It must not overtake the word that a payload was taken.
    } else {
      send.start();
    }
  }

  @Override
  protected void end(Failure why) {
    timer.cancel();
  }

  // No subscriber waits for this receive, so it must not keep the engine from being lent.
  @Override
  protected boolean isStanding() {
    return true;
  }
}
