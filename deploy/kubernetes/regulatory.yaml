# Reports transactions. The image needs the `regulatory` extra, and the Job the `regulatory` context.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dfo-regulatory
data:
  DFO_REGULATORY_LEI: ""  # Required.
  DFO_REGULATORY_COUNTRY: ""  # Required.
  DFO_REGULATORY_MODE: shadow
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dfo-regulatory
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: regulatory}
  template:
    metadata:
      labels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: regulatory}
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
          args: [regulatory, run]
          envFrom:
            - configMapRef: {name: dfo-settings}
            - configMapRef: {name: dfo-kafka}
            - configMapRef: {name: dfo-regulatory}
          env:
            - {name: DFO_DATABASE_URL_FILE, value: /run/secrets/dfo/database-url}
            - {name: DFO_KAFKA_PASSWORD_FILE, value: /run/secrets/dfo/kafka-password}
            - {name: DFO_ARM_TOKEN_FILE, value: /run/secrets/dfo/arm-token}
            - {name: DFO_REFERENCE_TOKEN_FILE, value: /run/secrets/dfo/reference-token}
            - {name: DFO_ARM_URL_FILE, value: /run/secrets/dfo/arm-url}
            - {name: DFO_REFERENCE_URL_FILE, value: /run/secrets/dfo/reference-url}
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
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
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
              - {key: arm-token, path: arm-token}
              - {key: reference-token, path: reference-token}
              - {key: arm-url, path: arm-url}
              - {key: reference-url, path: reference-url}
