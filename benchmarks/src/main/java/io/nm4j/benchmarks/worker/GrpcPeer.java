package io.nm4j.benchmarks.worker;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One gRPC program, with protobuf messages, on any Netty transport. If it is direct, all its code
 * runs on the event loops. Otherwise it has gRPC's default executors, and the leader blocks.
 */
final class GrpcPeer implements Endpoint {
  private static final MethodDescriptor<BytesValue, BytesValue> ECHO =
      method("echo", MethodType.UNARY);

  /** The request is the size and the count of the answers. */
  private static final MethodDescriptor<BytesValue, BytesValue> STREAM =
      method("stream", MethodType.SERVER_STREAMING);

  private final NettyTransport transport;
  private final boolean direct;
  private final String address;
  private @Nullable ManagedChannel channel;

  GrpcPeer(boolean leads, NettyTransport transport, boolean direct) throws IOException {
    this.transport = transport;
    this.direct = direct;
    address = leads ? "" : serve();
  }

  @Override
  public String address() {
    return address;
  }

  @Override
  public void connect(String address) {
    if (!address.isEmpty()) {
      SocketAddress server = NettyTransport.decode(address);
      var builder =
          NettyChannelBuilder.forAddress(server)
              .channelType(transport.client(), server.getClass())
              .eventLoopGroup(transport.group())
              .overrideAuthority("bench")
              .usePlaintext();
      channel = (direct ? builder.directExecutor() : builder).build();
    }
  }

  /** {@code unary} or {@code stream}. */
  BenchmarkPeer workload(String name) {
    return (size, count) -> {
      ManagedChannel to = channel;
      if (to == null) {
        return 0;
      }
      long start = System.nanoTime();
      long bytes = name.equals("unary") ? unary(to, message(size), count) : stream(to, size, count);
      long nanos = System.nanoTime() - start;
      if (bytes != (long) size * count) {
        throw new IllegalStateException(
            bytes + " bytes arrived, of " + count + " messages of " + size);
      }
      return (double) nanos / count;
    };
  }

  private long unary(ManagedChannel to, BytesValue request, int count) {
    if (direct) {
      return new Answers(
              count,
              answers ->
                  ClientCalls.asyncUnaryCall(
                      to.newCall(ECHO, CallOptions.DEFAULT), request, answers))
          .await();
    }
    long bytes = 0;
    for (int i = 0; i < count; i++) {
      bytes +=
          ClientCalls.blockingUnaryCall(to, ECHO, CallOptions.DEFAULT, request).getValue().size();
    }
    return bytes;
  }

  private static long stream(ManagedChannel to, int size, int count) {
    BytesValue request =
        BytesValue.of(
            ByteString.copyFrom(ByteBuffer.allocate(8).putInt(size).putInt(count).flip()));
    return new Answers(
            1,
            answers ->
                ClientCalls.asyncServerStreamingCall(
                    to.newCall(STREAM, CallOptions.DEFAULT), request, answers))
        .await();
  }

  private String serve() throws IOException {
    var service =
        ServerServiceDefinition.builder("bench")
            .addMethod(
                ECHO,
                ServerCalls.asyncUnaryCall(
                    (request, answer) -> {
                      answer.onNext(request);
                      answer.onCompleted();
                    }))
            .addMethod(STREAM, ServerCalls.asyncServerStreamingCall(GrpcPeer::sendStream))
            .build();
    var builder =
        NettyServerBuilder.forAddress(transport.toBind())
            .channelType(transport.server())
            .bossEventLoopGroup(transport.group())
            .workerEventLoopGroup(transport.group())
            .addService(service);
    return NettyTransport.encode(
        (direct ? builder.directExecutor() : builder)
            .build()
            .start()
            .getListenSockets()
            .getFirst());
  }

  private static void sendStream(BytesValue request, StreamObserver<BytesValue> answers) {
    ByteBuffer order = request.getValue().asReadOnlyByteBuffer();
    BytesValue message = message(order.getInt());
    int[] left = {order.getInt()};
    var out = (ServerCallStreamObserver<BytesValue>) answers;
    out.setOnReadyHandler(
        () -> {
          while (left[0] > 0 && out.isReady()) {
            boolean last = --left[0] == 0;
            out.onNext(message);
            if (last) {
              out.onCompleted();
            }
          }
        });
  }

  private static BytesValue message(int size) {
    return BytesValue.of(ByteString.copyFrom(new byte[size]));
  }

  private static MethodDescriptor<BytesValue, BytesValue> method(String name, MethodType type) {
    var bytes = ProtoUtils.marshaller(BytesValue.getDefaultInstance());
    return MethodDescriptor.newBuilder(bytes, bytes)
        .setType(type)
        .setFullMethodName("bench/" + name)
        .build();
  }

  /** Makes calls one after another, and counts the bytes of their answers. */
  private static final class Answers implements StreamObserver<BytesValue> {
    private final CompletableFuture<Long> total = new CompletableFuture<>();
    private final Consumer<Answers> call;
    private int callsLeft;
    private long bytes;

    Answers(int calls, Consumer<Answers> call) {
      this.call = call;
      callsLeft = calls;
    }

    long await() {
      call.accept(this);
      return total.join();
    }

    @Override
    public void onNext(BytesValue answer) {
      bytes += answer.getValue().size();
    }

    @Override
    public void onError(Throwable cause) {
      total.completeExceptionally(cause);
    }

    @Override
    public void onCompleted() {
      if (--callsLeft == 0) {
        total.complete(bytes);
      } else {
        call.accept(this);
      }
    }
  }
}
