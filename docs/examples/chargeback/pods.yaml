apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata: {name: render, namespace: shop, uid: render-1, creationTimestamp: "2026-03-10T00:00:00Z"}
    spec:
      nodeName: k1
      containers:
        - {name: main, resources: {requests: {cpu: 500m, memory: 2Gi}}}
    status:
      phase: Succeeded
      startTime: "2026-03-10T00:00:00Z"
      containerStatuses:
        - {name: main, state: {terminated: {startedAt: "2026-03-10T00:00:00Z", finishedAt: "2026-03-20T00:00:00Z"}}}
