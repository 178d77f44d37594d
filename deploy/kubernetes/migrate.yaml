# Run it before each release rolls out, with `kubectl create`, since a Job cannot be changed.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: dfo-migrate-
spec:
  backoffLimit: 2
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: migrate}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: dfo
          image: dfo-trade-engine:0.1.0
          args: [migrate, feed, consuming, support, trades]
          envFrom:
            - configMapRef: {name: dfo-settings}
            - configMapRef: {name: dfo-kafka}
          env:
            - {name: DFO_DATABASE_URL_FILE, value: /run/secrets/dfo/database-url}
            - {name: DFO_KAFKA_PASSWORD_FILE, value: /run/secrets/dfo/kafka-password}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/dfo, readOnly: true}
      volumes:
        - name: secrets
          secret:
            secretName: dfo-secrets
            defaultMode: 0440
            items:
              - {key: database-url, path: database-url}
              - {key: kafka-password, path: kafka-password}
