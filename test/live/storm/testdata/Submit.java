import java.util.Collections;
import org.apache.storm.Config;
import org.apache.storm.StormSubmitter;
import org.apache.storm.testing.TestWordCounter;
import org.apache.storm.testing.TestWordSpout;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.TopologyBuilder;

/** Submits "words", which needs two workers, and "huge", which fits nowhere. */
public class Submit {
    public static void main(String[] args) throws Exception {
        submit("words", 25);
        submit("huge", 9000);
    }

    private static void submit(String name, double spoutCpu) throws Exception {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("words", new TestWordSpout(), 1).setCPULoad(spoutCpu).setMemoryLoad(160, 32);
        BoltDeclarer count = builder.setBolt("count", new TestWordCounter(), 2).shuffleGrouping("words");
        count.setCPULoad(12.5).setMemoryLoad(96, 16).setNumTasks(4);
        addStorm2Resources(count);
        Config config = new Config();
        config.setNumAckers(0);
        config.setTopologyWorkerMaxHeapSize(256);
        StormSubmitter.submitTopology(name, config, builder.createTopology());
    }

    /** Storm 1 has neither generic resources nor shared memory. */
    private static void addStorm2Resources(BoltDeclarer bolt) throws Exception {
        Class<?> withinNode;
        try {
            withinNode = Class.forName("org.apache.storm.topology.SharedOffHeapWithinNode");
        } catch (ClassNotFoundException storm1) {
            return;
        }
        bolt.addConfiguration("topology.component.resources.map", Collections.singletonMap("gpu.count", 1.0));
        BoltDeclarer.class.getMethod("addSharedMemory", withinNode.getSuperclass())
            .invoke(bolt, withinNode.getConstructor(double.class, String.class).newInstance(100, "cache"));
    }
}
