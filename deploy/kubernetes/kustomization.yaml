apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [workers.yaml, discoverer.yaml, gateway.yaml]

# Point this at the image that you built from deploy/Dockerfile and pushed.
images:
  - {name: ciliu, newName: ciliu, newTag: 0.1.0}

# Any CILIU_* setting can go here. Tokens, keys and passwords go in a Secret named ciliu.
configMapGenerator:
  - name: ciliu
    literals: ["CILIU_KAFKA=kafka:9092", CILIU_ALLOWED_HOSTS=ciliu-gateway]

patches:
  - path: pod.yaml
    target: {kind: Deployment|StatefulSet}
