storm.local.hostname: localhost
storm.zookeeper.servers: [127.0.0.1]
nimbus.seeds: [127.0.0.1]
nimbus.monitor.freq.secs: 2
ui.host: 127.0.0.1
ui.port: 8080
storm.scheduler: org.apache.storm.scheduler.resource.ResourceAwareScheduler
supervisor.cpu.capacity: 250.0
supervisor.memory.capacity.mb: 2048.0
supervisor.resources.map: {gpu.count: 2.0}
supervisor.heartbeat.frequency.secs: 1
worker.childopts: "-Xmx%HEAP-MEM%m -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
executor.metrics.frequency.secs: 2
supervisor.worker.start.timeout.secs: 300
nimbus.task.launch.secs: 300
