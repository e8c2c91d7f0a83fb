<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars of Nimbus, the supervisor, the UI and ZooKeeper. Storm 1 has them all in storm-core. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>allocledger.test</groupId>
  <artifactId>storm</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-core</artifactId>
      <version>1.2.4</version>
      <exclusions>
        <!-- It is shaded into storm-core already, and would come from another repository. -->
        <exclusion>
          <groupId>ring-cors</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
