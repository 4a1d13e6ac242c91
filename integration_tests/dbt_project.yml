# A user's project. Each test works in a scratch copy of it, and adds the models that it needs.
name: integration_tests
profile: integration_tests

flags:
  send_anonymous_usage_stats: false

models:
  +materialized: table
