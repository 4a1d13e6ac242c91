name: feature_store
version: "0.2.0"
require-dbt-version: ">=1.12.0"
profile: feature_store

flags:
  send_anonymous_usage_stats: false
