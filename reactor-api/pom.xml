<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.nm4j</groupId>
    <artifactId>nm4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>reactor-api</artifactId>
  <description>Node, Gate and Message: the one dependency that an embedder adds</description>

  <dependencies>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-ibverbs-driver</artifactId>
    </dependency>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-shm-driver</artifactId>
    </dependency>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-tcp-driver</artifactId>
    </dependency>
    <dependency>
      <groupId>io.projectreactor</groupId>
      <artifactId>reactor-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.projectreactor</groupId>
      <artifactId>reactor-test</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.reactivestreams</groupId>
      <artifactId>reactive-streams-tck</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.support</groupId>
      <artifactId>testng-engine</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
