"""The pages inside Airflow: the plugin, its routes and the links to them."""
