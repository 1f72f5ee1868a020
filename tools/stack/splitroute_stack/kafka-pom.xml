<!-- The broker's class path. kafka_install.py supplies the version. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>splitroute</groupId>
  <artifactId>local-kafka</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <!-- Kafka ships no logging back end. Listed first, so that its version of the slf4j API wins. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.17</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${kafka.version}</version>
    </dependency>
  </dependencies>
</project>
