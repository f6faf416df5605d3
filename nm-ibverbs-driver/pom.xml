<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.nm4j</groupId>
    <artifactId>nm4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>nm-ibverbs-driver</artifactId>
  <description>The RDMA driver: one HcaContext for each port</description>

  <dependencies>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>ud-connect</artifactId>
    </dependency>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>srq-pool</artifactId>
    </dependency>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-soft-hca</artifactId>
    </dependency>
  </dependencies>
</project>
