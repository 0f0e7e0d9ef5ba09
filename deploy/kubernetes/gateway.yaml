apiVersion: apps/v1
kind: Deployment
metadata: {name: ciliu-gateway}
spec:
  replicas: 2
  selector: {matchLabels: {app: ciliu-gateway}}
  template:
    metadata: {labels: {app: ciliu-gateway}}
    spec:
      containers:
        - name: ciliu
          args: [ciliu, run, gateway]
          resources: {requests: {cpu: 250m, memory: 768Mi}, limits: {memory: 2Gi}}
          env:  # required, so that all replicas have the same tokens
            - {name: CILIU_TOKEN, valueFrom: {secretKeyRef: {name: ciliu, key: CILIU_TOKEN}}}
            - {name: CILIU_READ_TOKEN, valueFrom: {secretKeyRef: {name: ciliu, key: CILIU_READ_TOKEN}}}
---
apiVersion: v1
kind: Service
metadata: {name: ciliu-gateway}
spec:
  selector: {app: ciliu-gateway}
  ports: [{name: http, port: 8000, targetPort: http}]
