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

    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', '127.0.0.1') }}"
      port: "{{ env_var('PGPORT', '5432') | as_number }}"
      user: "{{ env_var('PGUSER', 'postgres') }}"
      password: "{{ env_var('DBT_ENV_SECRET_PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', 'postgres') }}"
      schema: feature_store
      threads: 2

    # Runs Spark in dbt's process. For two executor processes, set SPARK_MASTER to local-cluster[2,1,1024].
    spark:
      type: spark
      method: session
      host: unused
      schema: feature_store
      threads: 2
      server_side_parameters:
        spark.master: "{{ env_var('SPARK_MASTER', 'local[2]') }}"
        spark.driver.host: 127.0.0.1
        spark.driver.bindAddress: 127.0.0.1
        spark.ui.enabled: "false"
        spark.sql.shuffle.partitions: "2"
