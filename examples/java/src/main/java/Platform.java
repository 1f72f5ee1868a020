import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Sends a command, or prints a topic as JSON. Build it with `mvn`, then:
 *
 * <pre>
 * java -cp 'target/classes:target/dependency/*' Platform SERVERS SCHEMA_FOLDER PREFIX send ID ORDER_ID ACTION BODY
 * java -cp 'target/classes:target/dependency/*' Platform SERVERS SCHEMA_FOLDER PREFIX read payment-events PaymentEvent
 * </pre>
 */
public record Platform(String servers, File schemaFolder, String prefix) {
    public static void main(String[] args) throws Exception {
        var platform = new Platform(args[0], new File(args[1]), args[2]);
        switch (args[3]) {
            case "send" -> platform.send(args[4], args[5], args[6], args[7]);
            case "read" -> platform.read(args[4], args[5]);
            default -> throw new IllegalArgumentException("expected send or read, not " + args[3]);
        }
    }

    void send(String id, String orderId, String action, String body) throws Exception {
        Schema schema = versions("PlatformCommand").get(0);
        GenericRecord command = new GenericRecordBuilder(schema)
                .set("id", id).set("order_id", orderId).set("action", action).set("body", body).build();
        byte[] value = new BinaryMessageEncoder<GenericRecord>(GenericData.get(), schema).encode(command).array();
        Map<String, Object> config = Map.of("bootstrap.servers", servers);
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer())) {
            producer.send(new ProducerRecord<>(prefix + ".platform-commands", orderId, value)).get();
        }
    }

    /** Prints what the topic holds now, with each record resolved to the newest schema. */
    void read(String topic, String recordName) throws IOException {
        List<Schema> versions = versions(recordName);
        var decoder = new BinaryMessageDecoder<GenericRecord>(GenericData.get(), versions.get(versions.size() - 1));
        versions.forEach(decoder::addSchema);
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        Map<String, Object> config = Map.of("bootstrap.servers", servers, "auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer())) {
            var partitions = consumer.partitionsFor(prefix + "." + topic).stream()
                    .map(each -> new TopicPartition(each.topic(), each.partition())).toList();
            consumer.assign(partitions);
            var ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                for (var message : consumer.poll(Duration.ofSeconds(1))) {
                    out.println(decoder.decode(message.value()));
                }
            }
        }
    }

    /** Oldest first. */
    List<Schema> versions(String name) throws IOException {
        var versions = new ArrayList<Schema>();
        for (File file; (file = new File(schemaFolder, name + "." + (versions.size() + 1) + ".avsc")).exists(); ) {
            versions.add(new Schema.Parser().parse(file));
        }
        if (versions.isEmpty()) {
            throw new IOException(schemaFolder + " has no schema for " + name);
        }
        return versions;
    }
}
