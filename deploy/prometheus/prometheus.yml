global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: ciliu
    # Compose's DNS gives one address for each replica of a service.
    dns_sd_configs:
      - names: [counter, discoverer, segmenter, tagger, gateway]
        type: A
        port: 8000
        refresh_interval: 15s
