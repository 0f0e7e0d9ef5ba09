apiVersion: apps/v1
kind: Deployment
metadata: {name: ciliu-counter}
spec:
  replicas: 1
  selector: {matchLabels: {app: ciliu-counter}}
  template:
    metadata: {labels: {app: ciliu-counter}}
    spec:
      containers:
        - name: ciliu
          args: [ciliu, run, counter]
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ciliu-segmenter}
spec:
  replicas: 2
  selector: {matchLabels: {app: ciliu-segmenter}}
  template:
    metadata: {labels: {app: ciliu-segmenter}}
    spec:
      containers:
        - name: ciliu
          args: [ciliu, run, segmenter]
          resources: {requests: {cpu: 500m, memory: 384Mi}, limits: {memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ciliu-tagger}
spec:
  replicas: 2
  selector: {matchLabels: {app: ciliu-tagger}}
  template:
    metadata: {labels: {app: ciliu-tagger}}
    spec:
      containers:
        - name: ciliu
          args: [ciliu, run, tagger]
          resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 1Gi}}
