packages:
  # The macros that came with the client which made this project.
  - local: vendor/feature_store
