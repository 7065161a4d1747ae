# An idle pod on each node, for `verbslab run CONFIG --pods app=verbslab`. docs/hosts.md explains it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: verbslab
spec:
  selector:
    matchLabels:
      app: verbslab
  template:
    metadata:
      labels:
        app: verbslab
    spec:
      # RoCE needs the addresses of the node's own interfaces.
      hostNetwork: true
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
      containers:
        - name: verbslab
          # Replace it with your own, which needs sh, glibc, libibverbs and the adapter's provider.
          image: verbslab-host
          imagePullPolicy: IfNotPresent
          command: [sleep, infinity]
          securityContext:
            capabilities:
              add: [IPC_LOCK]
          resources:
            limits:
              # Your RDMA device plugin's name for the adapters. `kubectl describe node` lists it under Allocatable.
              rdma/hca: 1
          env:
            - name: HOME
              value: /verbslab
          volumeMounts:
            - name: home
              mountPath: /verbslab
      volumes:
        - name: home
          emptyDir: {}
