# The nm4j tool on a JDK 25, with rdma-core's libraries. Build it in the unpacked archive,
# not in a checkout:
#   docker build -t nm4j -f docker/Dockerfile .
# docs/running/containers.md says what a container needs for RDMA.
ARG BASE=eclipse-temurin:25-jdk
FROM $BASE

# A base that has its own providers, as one from a card's vendor does, keeps them.
RUN [ -d /etc/libibverbs.d ] || { \
      apt-get update && \
      apt-get install -y --no-install-recommends libibverbs1 ibverbs-providers && \
      rm -rf /var/lib/apt/lists/*; }

COPY . /opt/nm4j
WORKDIR /opt/nm4j
USER 65534:65534
ENTRYPOINT ["/opt/nm4j/bin/nm4j"]
