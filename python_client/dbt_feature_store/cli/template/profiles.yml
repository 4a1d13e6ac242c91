my_features:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: warehouse.duckdb
      config_options:
        autoinstall_known_extensions: false
      # The client holds the file while it reads a build. With this, dbt waits for it.
      retries:
        connect_attempts: 5
