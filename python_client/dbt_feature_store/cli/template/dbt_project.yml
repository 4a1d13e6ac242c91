name: my_features
profile: my_features

flags:
  send_anonymous_usage_stats: false

models:
  +materialized: table
