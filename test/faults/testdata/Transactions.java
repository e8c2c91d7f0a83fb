import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** With each codec, commits the lines of standard input between two aborted transactions. Arguments: BROKERS TOPIC. */
public class Transactions {
  public static void main(String[] arguments) throws Exception {
    String committed = new String(System.in.readAllBytes(), StandardCharsets.UTF_8);
    String aborted = committed.replace("committed", "aborted");
    for (String codec : List.of("none", "gzip", "snappy", "lz4", "zstd")) {
      Map<String, Object> settings = Map.of(
          "bootstrap.servers", arguments[0], "compression.type", codec, "transactional.id", "java", "max.block.ms", 150_000);
      try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
        producer.initTransactions();
        for (String text : List.of(aborted, committed, aborted)) {
          producer.beginTransaction();
          text.lines().forEach(line -> producer.send(new ProducerRecord<>(arguments[1], 0, null, line)));
          producer.flush();
          if (text.equals(committed)) {
            producer.commitTransaction();
          } else {
            producer.abortTransaction();
          }
        }
      }
    }
  }
}
