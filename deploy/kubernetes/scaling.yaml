# Needs KEDA, which starts no more workers than the topic has partitions.
# For a secured cluster, add a TriggerAuthentication.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: toxsieve-worker
spec:
  scaleTargetRef: {name: toxsieve-worker}
  minReplicaCount: 2
  maxReplicaCount: 24
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: set-by-kustomize
        consumerGroup: set-by-kustomize
        topic: set-by-kustomize
        offsetResetPolicy: earliest
        # For each worker. Commits go out once a second, so keep it above a second's work.
        lagThreshold: "10000"
