<!-- Names the canonical GTFS validator, so that Maven can fetch it. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>gateline</groupId>
  <artifactId>canonical</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.mobilitydata.gtfs-validator</groupId>
      <artifactId>gtfs-validator-main</artifactId>
      <version>7.1.0</version>
    </dependency>
  </dependencies>
</project>
