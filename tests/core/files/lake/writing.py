"""What deltalake and pyiceberg can read but not write, put together as the two specifications say."""

import json
import struct
import uuid
import zlib
from base64 import b85encode
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits

import pyarrow as pa
import pyarrow.parquet
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestWriterV2,
)
from pyiceberg.table.snapshots import Operation
from pyiceberg.table.update.snapshot import _FastAppendFiles
from pyiceberg.typedef import Record
from pyroaring import BitMap

TO_Z85 = str.maketrans(
    digits + ascii_uppercase + ascii_lowercase + "!#$%&()*+-;<=>?@^_`{|}~",
    digits + ascii_lowercase + ascii_uppercase + ".-:+=^!/*?&<>()[]{}@%$#",
)


def delta_actions(table, kind):
    logs = sorted(Path(table, "_delta_log").glob("*.json"))
    return [
        action[kind]
        for log in logs
        for action in map(json.loads, log.read_text().splitlines())
        if kind in action
    ]


def commit_to_delta(table, *actions):
    log = Path(table, "_delta_log")
    (log / f"{len(list(log.glob('*.json'))):020}.json").write_text("\n".join(map(json.dumps, actions)))


def delete_by_vector(table, add, positions):
    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + BitMap(positions).serialize()
    id = uuid.UUID(int=zlib.crc32(add["path"].encode()) * 3**60)
    content = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    Path(table, "ab").mkdir(exist_ok=True)
    Path(table, "ab", f"deletion_vector_{id}.bin").write_bytes(content)
    vector = {
        "storageType": "u",
        "pathOrInlineDv": "ab" + b85encode(id.bytes).decode().translate(TO_Z85),
        "offset": 1,
        "sizeInBytes": len(bitmap),
        "cardinality": len(positions),
    }
    remove = {"path": add["path"], "dataChange": True, "deletionTimestamp": 0}
    commit_to_delta(table, {"remove": remove}, {"add": {**add, "deletionVector": vector}})


class _DeletesWriter(ManifestWriterV2):
    def content(self):
        return ManifestContent.DELETES

    @property
    def _meta(self):
        return {**super()._meta, "content": "deletes"}


class _AppendDeletes(_FastAppendFiles):
    def _manifests(self):
        metadata = self._transaction.table_metadata
        output = self.new_manifest_output()
        with _DeletesWriter(metadata.spec(), metadata.schema(), output, self._snapshot_id, "null") as writer:
            for file in self._added_data_files:
                writer.add(
                    ManifestEntry.from_args(
                        status=ManifestEntryStatus.ADDED, snapshot_id=self._snapshot_id, data_file=file
                    )
                )
        return [writer.to_manifest_file(), *self._existing_manifests()]


def delete_from_iceberg(table, rows, content=DataFileContent.POSITION_DELETES):
    path = Path(table.location().removeprefix("file://"), "data", f"{uuid.uuid4()}-deletes.parquet")
    pa.parquet.write_table(pa.table(rows), path)
    file = DataFile.from_args(
        content=content,
        file_path=path.as_uri(),
        file_format=FileFormat.PARQUET,
        partition=Record(),
        record_count=len(pa.table(rows)),
        file_size_in_bytes=path.stat().st_size,
        equality_ids=[1] if content == DataFileContent.EQUALITY_DELETES else None,
    )
    file.spec_id = table.spec().spec_id
    with (
        table.transaction() as transaction,
        _AppendDeletes(Operation.APPEND, transaction, table.io) as append,
    ):
        append.append_data_file(file)
