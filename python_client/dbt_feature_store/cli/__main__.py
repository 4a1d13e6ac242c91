from . import main

main(prog_name="dbt-feature-store")
