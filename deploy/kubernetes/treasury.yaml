# Reports to Quantum, as a shadow. The image needs the `treasury` and `s3` extras, and the Job the `treasury` context.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dfo-treasury
data:
  DFO_TREASURY_START: ""  # Required. Whatever happened before it is taken to be in Quantum already.
  DFO_QUANTUM_MODE: shadow
  DFO_QUANTUM_SHADOW_BUCKET: example-quantum-shadow
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dfo-treasury-entities
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: treasury-entities}
  template:
    metadata:
      labels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: treasury-entities}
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
          args: [treasury, entities]
          envFrom:
            - configMapRef: {name: dfo-settings}
            - configMapRef: {name: dfo-kafka}
          env:
            - {name: DFO_DATABASE_URL_FILE, value: /run/secrets/dfo/database-url}
            - {name: DFO_KAFKA_PASSWORD_FILE, value: /run/secrets/dfo/kafka-password}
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
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dfo-treasury-service
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: treasury-service}
  template:
    metadata:
      labels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: treasury-service}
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
          args: [treasury, service]
          envFrom:
            - configMapRef: {name: dfo-settings}
            - configMapRef: {name: dfo-kafka}
            - configMapRef: {name: dfo-treasury}
          env:
            - {name: DFO_DATABASE_URL_FILE, value: /run/secrets/dfo/database-url}
            - {name: DFO_KAFKA_PASSWORD_FILE, value: /run/secrets/dfo/kafka-password}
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
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dfo-treasury-gateway
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: treasury-gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: dfo, app.kubernetes.io/component: treasury-gateway}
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
          args: [treasury, gateway]
          envFrom:
            - configMapRef: {name: dfo-settings}
            - configMapRef: {name: dfo-kafka}
            - configMapRef: {name: dfo-treasury}
          env:
            - {name: DFO_DATABASE_URL_FILE, value: /run/secrets/dfo/database-url}
            - {name: DFO_KAFKA_PASSWORD_FILE, value: /run/secrets/dfo/kafka-password}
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
