apiVersion: batch/v1
kind: CronJob
metadata:
  name: toxsieve-retrain
spec:
  schedule: "17 */6 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 18000
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: retrain
              image: toxsieve-trainer
              # Rejected (3) and nothing to do (4) are answers, and must not fail the Job.
              command: [sh, -c]
              args:
                - >-
                  trainer retrain --keep-snapshots=20;
                  status=$?; case $status in 3|4) exit 0;; *) exit $status;; esac
              envFrom:
                - configMapRef: {name: toxsieve}
                - secretRef: {name: toxsieve, optional: true}
              resources:
                requests: {cpu: "2", memory: 8Gi}
                limits: {cpu: "2", memory: 8Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: scratch, mountPath: /tmp}
          volumes:
            - {name: scratch, emptyDir: {}}
