# An OpenTelemetry collector that takes OTLP and writes it to a file. A whole one takes long to compile.
dist:
  name: otelcol
  output_path: /opt/tertulia-collector
receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
exporters:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.165.0
