# One collector for the cluster that it runs in. Apply rbac.yaml first, and set the image, the cluster's name and the server.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: allocledger-collector
  namespace: allocledger
spec:
  replicas: 1
  strategy:
    type: Recreate # Two at once would each guess the end of a deleted pod.
  selector:
    matchLabels:
      app.kubernetes.io/name: allocledger-collector
  template:
    metadata:
      labels:
        app.kubernetes.io/name: allocledger-collector
    spec:
      serviceAccountName: allocledger-collector
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: collector
          image: registry.example.com/allocledger:latest # An image of your own whose entry point is allocledger.
          # For metrics, mount a file of tokens and add --metrics-listen=:9420 and --metrics-tokens=FILE.
          args: [collect, kubernetes, --cluster=my-cluster, --label-key=node.kubernetes.io/instance-type]
          env:
            - name: ALLOCLEDGER_SERVER
              value: http://allocledger.example.com:8420
            - name: ALLOCLEDGER_TOKEN
              valueFrom:
                secretKeyRef: {name: allocledger-collector, key: token, optional: true}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
