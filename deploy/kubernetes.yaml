# One worker behind a Service. docs/deploy.md says how to make its two Secrets
# and what the nodes need.
apiVersion: v1
kind: ConfigMap
metadata:
  name: keyusher
data:
  config.toml: |
    [listen]
    address = ":8443"
    cert_file = "/etc/keyusher/tls/tls.crt"
    key_file = "/etc/keyusher/tls/tls.key"
    metrics = ":9090"

    [limits]
    sessions = 8
    memory_mib = 768

    [agents.assistant]
    token_file = "/etc/keyusher/secrets/agent-token"
---
apiVersion: v1
kind: Service
metadata:
  name: keyusher
spec:
  selector: {app: keyusher}
  ports:
    - {name: api, port: 443, targetPort: api}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: keyusher
spec:
  serviceName: keyusher
  replicas: 1
  selector:
    matchLabels: {app: keyusher}
  template:
    metadata:
      labels: {app: keyusher}
    spec:
      # An unmasked /proc is allowed only with this.
      hostUsers: false
      automountServiceAccountToken: false
      # Otherwise the Service would add variables that begin with KEYUSHER_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: Localhost, localhostProfile: keyusher.json}
      initContainers:
        - name: seed-vault
          image: keyusher:local
          command:
            - sh
            - -c
            - umask 077; mkdir -p /data/home; [ -e /data/home/vault ] || cat /secrets/vault > /data/home/vault
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      containers:
        - name: worker
          image: keyusher:local
          env:
            - {name: KEYUSHER_HOME, value: /data/home}
            - {name: KEYUSHER_SOCKET, value: /tmp/worker.sock}
            - {name: KEYUSHER_CONFIG, value: /etc/keyusher/config/config.toml}
            - {name: KEYUSHER_PASSPHRASE_FILE, value: /etc/keyusher/secrets/passphrase}
          ports:
            - {name: api, containerPort: 8443}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            initialDelaySeconds: 15
          resources:
            # At worst, in MiB: 8 sessions x (768 in processes + 768 in files + 90 in the
            # worker) + 2 ready browsers x 128 + 576 for the worker + 64 in /tmp = 13904.
            # With a lower limit, a few pages can get the pod killed.
            requests: {cpu: "1", memory: 3Gi}
            limits: {memory: 14Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            # Each browser gets mounts and a /proc of its own.
            appArmorProfile: {type: Unconfined}
            procMount: Unmasked
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/keyusher/config, readOnly: true}
            - {name: secrets, mountPath: /etc/keyusher/secrets, readOnly: true}
            - {name: tls, mountPath: /etc/keyusher/tls, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
        - {name: config, configMap: {name: keyusher}}
        - {name: secrets, secret: {secretName: keyusher, defaultMode: 288}} # 0440
        - {name: tls, secret: {secretName: keyusher-tls, defaultMode: 288}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
