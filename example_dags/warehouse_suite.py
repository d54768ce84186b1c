"""Check a dozen tables from one suite, with a task for each, before anything is published.

The suite is the folder `checks/warehouse`. One customer's email address is wrong, which warns.
"""

import pendulum
from airflow.sdk import DAG, task
from sample_data import write_database

from airflow_dq_provider.operators import DataQualityTaskGroup


@task
def load_warehouse():
    def rows(count, **columns):
        """Each column goes round its list of values."""
        return [
            {"id": number + 1, "loaded_at": pendulum.now("UTC")}
            | {name: values[number % len(values)] for name, values in columns.items()}
            for number in range(count)
        ]

    products, orders = range(1, 6), range(1, 41)
    return write_database(
        "warehouse",
        categories=rows(2, name=["Tea", "Coffee"]),
        suppliers=rows(2, name=["Hill Estate", "Valley Roasters"]),
        warehouses=rows(2, name=["North", "South"]),
        products=rows(
            5, name=["Leaf", "Bean"], category_id=[1, 2], supplier_id=[1, 2], price=[9.5], cost=[4.0]
        ),
        stock=rows(10, product_id=products, warehouse_id=[1, 2]),
        customers=rows(3, name=["A", "B", "C"], email=["a@example.com", "b@example.com", "c at example"]),
        orders=rows(40, customer_id=[1, 2, 3], status=["open", "shipped"]),
        order_lines=rows(80, order_id=orders, product_id=products, amount=[9.5]),
        shipments=rows(20, order_id=orders[1::2]),
        reviews=rows(12, stars=[5, 4, 2]),
        payments=rows(40, amount=[19.0]),
        refunds=rows(2, payment_id=[4, 8], amount=[9.5]),
    )


@task
def publish():
    print("Every table is sound.")


with DAG("warehouse_suite", doc_md=__doc__, tags=["data-quality"], schedule=None):
    DataQualityTaskGroup("checks", suite="checks/warehouse", path=load_warehouse()) >> publish()
