feature_store:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: feature_store.duckdb
      config_options:
        autoinstall_known_extensions: false
      # A client that is reading the file holds its lock for a moment.
      retries:
        connect_attempts: 5
