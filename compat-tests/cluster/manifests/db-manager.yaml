apiVersion: v1
kind: Namespace
metadata: {name: kubeflow}
---
apiVersion: v1
kind: Service
metadata: {name: katib-db-manager, namespace: kubeflow}
spec:
  selector: {katib.kubeflow.org/component: db-manager}
  ports: [{name: api, port: 6789}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: katib-db-manager, namespace: kubeflow}
spec:
  selector:
    matchLabels: {katib.kubeflow.org/component: db-manager}
  template:
    metadata:
      labels: {katib.kubeflow.org/component: db-manager}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: katib-db-manager
          image: localhost:5000/db-manager:1
          ports: [{name: api, containerPort: 6789}]
          env:
            - {name: DB_NAME, value: mysql}
            - {name: DB_USER, value: katib}
            - {name: DB_PASSWORD, value: katib}
            - {name: KATIB_MYSQL_DB_HOST, value: 10.200.0.1}
            - {name: KATIB_MYSQL_DB_PORT, value: "3306"}
          readinessProbe:
            tcpSocket: {port: api}
            periodSeconds: 1
            timeoutSeconds: 5
