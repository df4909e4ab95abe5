apiVersion: apps/v1
kind: Deployment
metadata:
  name: toxsieve-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: toxsieve-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: toxsieve-worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      # Kubernetes would add variables such as TOXSIEVE_WORKER_PORT for each Service.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: toxsieve
          args: [worker, --sample, --metrics-host=0.0.0.0, --metrics-port=9464]
          envFrom:
            - configMapRef: {name: toxsieve}
            - secretRef: {name: toxsieve, optional: true}
          ports:
            - {name: status, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: status}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: status}
            periodSeconds: 15
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: status}
            periodSeconds: 5
            timeoutSeconds: 5
          # The worker starts a scoring thread for each core of its limit.
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: toxsieve-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: toxsieve-worker}
