# Edit this file, then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, scaling.yaml, retrain.yaml]

images:
  - {name: toxsieve, newName: registry.example.com/toxsieve, newTag: 0.1.0}
  - {name: toxsieve-trainer, newName: registry.example.com/toxsieve-trainer, newTag: 0.1.0}

# Passwords, TOXSIEVE_AUTHOR_KEY and the AWS_* keys go in a Secret named toxsieve.
configMapGenerator:
  - name: toxsieve
    literals:
      - TOXSIEVE_BROKERS=kafka.kafka.svc:9092
      - TOXSIEVE_GROUP=toxsieve
      - TOXSIEVE_INPUT_TOPIC=comments
      - TOXSIEVE_REGISTRY=s3://my-bucket/toxsieve
      - TOXSIEVE_PUSHGATEWAY=http://pushgateway:9091

# The scaler watches the same brokers, group and topic.
replacements:
  - source: {kind: ConfigMap, fieldPath: data.TOXSIEVE_BROKERS}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.bootstrapServers]
  - source: {kind: ConfigMap, fieldPath: data.TOXSIEVE_GROUP}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.consumerGroup]
  - source: {kind: ConfigMap, fieldPath: data.TOXSIEVE_INPUT_TOPIC}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.topic]
