# One replica is active. A second stands by, and rebuilds its window from the log when it takes over.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ciliu-discoverer}
spec:
  replicas: 1
  selector: {matchLabels: {app: ciliu-discoverer}}
  template:
    metadata: {labels: {app: ciliu-discoverer}}
    spec:
      containers:
        - name: ciliu
          args: [ciliu, run, discoverer]
          resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 3Gi}}
          volumeMounts: [{name: window, mountPath: /data}]
  serviceName: ciliu-discoverer
  volumeClaimTemplates:
    - metadata: {name: window}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
