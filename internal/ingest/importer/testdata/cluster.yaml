apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: n1
    uid: 5c1e
    creationTimestamp: "2026-03-01T00:00:00Z"
    labels:
      pool: general
  status:
    allocatable:
      cpu: "16"
      memory: 64Gi
- apiVersion: v1
  kind: Pod
  metadata:
    name: etl-1
    namespace: team-a
    uid: 7d2f
    creationTimestamp: "2026-03-02T09:00:00Z"
    labels:
      project: nightly build
  spec:
    nodeName: n1
    containers:
    - name: main
      resources:
        requests:
          cpu: 500m
          memory: 2Gi
  status:
    phase: Succeeded
    startTime: "2026-03-02T09:00:00Z"
    containerStatuses:
    - name: main
      state:
        terminated:
          exitCode: 0
          startedAt: "2026-03-02T09:00:05Z"
          finishedAt: "2026-03-02T10:00:00Z"
