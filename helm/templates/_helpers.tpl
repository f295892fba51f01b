{{/* Short enough for the suffixes, and for the hash in a StatefulSet's labels. */}}
{{- define "dicehall.name" -}}
{{- $name := contains "dicehall" .Release.Name | ternary .Release.Name (printf "%s-dicehall" .Release.Name) -}}
{{- $name | trunc 44 | trimSuffix "-" -}}
{{- end }}

{{/* This and the next take the root context and a component's name. */}}
{{- define "dicehall.selector" -}}
app.kubernetes.io/name: dicehall
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "dicehall.labels" -}}
{{- $root := first . -}}
{{ include "dicehall.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "dicehall.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* What every pod shares. Takes the root context and the user to run as. */}}
{{- define "dicehall.pod" -}}
automountServiceAccountToken: false
# A Service named dicehall would otherwise set DICEHALL_PORT to its own address.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  seccompProfile: {type: RuntimeDefault}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "dicehall.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* The secrets that were given as values. None is ever generated, so each render is the same. */}}
{{- define "dicehall.givenSecrets" -}}
{{- $given := dict "redis-url" .Values.redis.url "redis-password" .Values.redis.password "api-keys" .Values.apiKeys "applications" (include "dicehall.applications" .) -}}
{{- range $key, $value := $given }}
{{- if $value }}
{{ $key }}: {{ b64enc $value | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* A variable from the operator's Secret or the chart's, if either has it. */}}
{{- define "dicehall.secretVariable" -}}
{{- if and .secret.name .value }}
{{- fail (printf "%s is both given and referenced in a Secret. Keep one." .key) }}
{{- else if or .secret.name .value }}
- name: {{ .variable }}
  valueFrom:
    secretKeyRef:
      name: {{ .secret.name | default (include "dicehall.name" .root) | quote }}
      key: {{ empty .secret.name | ternary .key .secret.key | quote }}
{{- end }}
{{- end }}

{{/* Takes the root context and the variable's name. */}}
{{- define "dicehall.redisPassword" -}}
{{- $redis := (first .).Values.redis -}}
{{- include "dicehall.secretVariable" (dict "root" (first .) "variable" (last .) "key" "redis-password" "value" $redis.password "secret" $redis.passwordSecret) }}
{{- end }}

{{- define "dicehall.env" -}}
{{- $redis := .Values.redis -}}
{{- if eq $redis.bundled.enabled (not (empty (or $redis.url $redis.urlSecret.name))) }}
{{- fail "Dicehall needs one Redis. Set redis.url, or redis.urlSecret.name, or redis.bundled.enabled." }}
{{- end }}
{{- $settings := merge (dict "port" 8000 "metrics_port" 9090) .Values.settings }}
{{- if and (or .Values.ingress.enabled .Values.httpRoute.enabled) (not (hasKey $settings "trusted_proxies")) }}
{{- $_ := set $settings "trusted_proxies" (join "," .Values.proxyNetworks) }}
{{- end }}
{{- if $redis.bundled.enabled }}
{{- $_ := set $settings "redis_url" (printf "redis://%s-redis:6379" (include "dicehall.name" .)) }}
{{- if ne $redis.bundled.appendfsync "always" }}
{{- $_ := set $settings "redis_allow_data_loss" true }}
{{- end }}
{{- end }}
{{- range $name, $value := $settings }}
- name: DICEHALL_{{ upper $name }}
  {{- /* Helm reads numbers as floats, and would print a million as 1e+06. */}}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
{{- end }}
{{- include "dicehall.secretVariable" (dict "root" . "variable" "DICEHALL_REDIS_URL" "key" "redis-url" "value" $redis.url "secret" $redis.urlSecret) }}
{{- include "dicehall.redisPassword" (list . "DICEHALL_REDIS_PASSWORD") }}
{{- include "dicehall.secretVariable" (dict "root" . "variable" "DICEHALL_API_KEYS" "key" "api-keys" "value" .Values.apiKeys "secret" .Values.apiKeysSecret) }}
{{- include "dicehall.secretVariable" (dict "root" . "variable" "DICEHALL_APPLICATIONS" "key" "applications" "value" (include "dicehall.applications" .) "secret" .Values.applicationsSecret) }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "dicehall.applications" -}}
{{- with .Values.applications }}{{ toJson . }}{{ end -}}
{{- end }}
