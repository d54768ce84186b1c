"""Delta and Iceberg tables, written by their own libraries. Each holds dead rows that no check may see."""

from typing import ClassVar

from tests.stores.embedded import DuckDB


class Lake(DuckDB):
    slow = True
    lacks: ClassVar = {**DuckDB.lacks, "infinity": "it has no such time"}

    def __init__(self, request, cleanup):
        super().__init__(request, cleanup)
        self.source.execute("SET TimeZone = 'UTC'")
        self.folder = request.getfixturevalue("tmp_path_factory").mktemp(type(self).__name__.lower())

    def create(self, name, columns, rows):
        super().create(name, columns, rows)
        live = self.source.table(name).to_arrow_table()
        dead = self.source.sql(f"SELECT * REPLACE (-id AS id) FROM {name}").to_arrow_table()
        self.execute(f"DROP TABLE {name}")
        return self.write(name, dead, live)

    def locate(self, table):
        return table, {}


class Delta(Lake):
    def write(self, name, dead, live):
        from deltalake import write_deltalake

        path = str(self.folder / name)
        write_deltalake(path, dead)
        write_deltalake(path, live, mode="overwrite")
        return path


class Iceberg(Lake):
    def __init__(self, request, cleanup):
        super().__init__(request, cleanup)
        self.catalog = cleanup.enter_context(iceberg_catalog(self.folder))

    def write(self, name, dead, live):
        table = self.catalog.create_table(f"shop.{name}", live.schema)
        table.append(dead)
        table.overwrite(live)
        return table.location()


def iceberg_catalog(folder, **properties):
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog(
        "lake", **{"uri": f"sqlite:///{folder}/catalog.db", "warehouse": folder.as_uri(), **properties}
    )
    catalog.create_namespace("shop")
    return catalog
