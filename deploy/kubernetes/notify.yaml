# Mails support about the legs that they have to fix.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dfo-notify
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: notify}
  template:
    metadata:
      labels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: notify}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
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
          args: [notify]
          envFrom:
            - configMapRef: {name: dfo-settings}
            - configMapRef: {name: dfo-kafka}
            - configMapRef: {name: dfo-mail}
          env:
            - {name: DFO_DATABASE_URL_FILE, value: /run/secrets/dfo/database-url}
            - {name: DFO_KAFKA_PASSWORD_FILE, value: /run/secrets/dfo/kafka-password}
            - {name: DFO_SMTP_PASSWORD_FILE, value: /run/secrets/dfo/smtp-password}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 50m, memory: 128Mi}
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
              - {key: smtp-password, path: smtp-password}
