apiVersion: 1
providers:
  - name: Ciliu
    type: file
    options: {path: /etc/grafana/dashboards}
