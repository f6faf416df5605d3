package io.nm4j.integration.disni;

import static org.awaitility.Awaitility.await;

import com.ibm.disni.RdmaActiveEndpoint;
import com.ibm.disni.RdmaActiveEndpointGroup;
import com.ibm.disni.RdmaEndpoint;
import com.ibm.disni.RdmaEndpointGroup;
import com.ibm.disni.RdmaPassiveEndpointGroup;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.SVCPollCq;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** DiSNI's two kinds of endpoint group. Their threads are told to wait for ever. */
enum GroupKind {
  ACTIVE,
  PASSIVE;

  RdmaEndpointGroup<RdmaEndpoint> group(Fixture fixture) throws IOException {
    if (this == ACTIVE) {
      var group = fixture.own(new RdmaActiveEndpointGroup<Active>(-1, false, 16, 2, 256));
      group.init((id, serverSide) -> new Active(group, id, serverSide));
      return widen(group);
    }
    var group = fixture.own(new RdmaPassiveEndpointGroup<Passive>(-1, 16, 2, 64));
    group.init((id, serverSide) -> new Passive(group, id, serverSide));
    return widen(group);
  }

  /** The endpoint's next completion. */
  static IbvWC next(RdmaEndpoint endpoint) throws Exception {
    if (endpoint instanceof Active active) {
      return Objects.requireNonNull(
          active.completions.poll(Fixture.LIMIT.toSeconds(), TimeUnit.SECONDS), "no completion");
    }
    IbvWC[] one = {new IbvWC()};
    SVCPollCq poll = endpoint.getCqProvider().getCQ().poll(one, 1);
    await().atMost(Fixture.LIMIT).until(() -> poll.execute().getPolls() == 1);
    return one[0];
  }

  @SuppressWarnings("unchecked") // The tests only take endpoints out of a group.
  private static RdmaEndpointGroup<RdmaEndpoint> widen(RdmaEndpointGroup<?> group) {
    return (RdmaEndpointGroup<RdmaEndpoint>) group;
  }

  private static final class Active extends RdmaActiveEndpoint {
    final BlockingQueue<IbvWC> completions = new LinkedBlockingQueue<>();

    Active(RdmaActiveEndpointGroup<Active> group, RdmaCmId id, boolean serverSide)
        throws IOException {
      super(group, id, serverSide);
    }

    @Override
    public void dispatchCqEvent(IbvWC completion) {
      completions.add(completion.clone());
    }
  }

  private static final class Passive extends RdmaEndpoint {
    Passive(RdmaPassiveEndpointGroup<Passive> group, RdmaCmId id, boolean serverSide)
        throws IOException {
      super(group, id, serverSide);
    }

    @Override
    public synchronized void close() throws IOException, InterruptedException {
      super.close();
      if (getCqProvider() != null) {
        getCqProvider().close();
      }
    }
  }
}
