# Two nodes on this host that stream to each other over RDMA. From the unpacked archive:
#   docker compose -f docker/compose.yaml up --build --exit-code-from client
x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
  # A RoCE port's addresses are those of the host's interfaces.
  network_mode: host
  devices:
    - /dev/infiniband:/dev/infiniband
  ulimits:
    memlock:
      soft: -1
      hard: -1

# Without shm, which two nodes of one host would choose. The client finds the server over TCP.
x-settings: &settings
  NM4J_DRIVERS: ibverbs,tcp
  NM4J_IB_DEVICE: ${NM4J_IB_DEVICE:-auto}

services:
  server:
    <<: *node
    command: exec examples/TwoWayStream.java 100000
    environment:
      <<: *settings
      NM4J_TCP_PORT: "7000"

  client:
    <<: *node
    command: exec examples/TwoWayStream.java 100000 nm4j://localhost:7000/numbers
    environment: *settings
    depends_on:
      - server
