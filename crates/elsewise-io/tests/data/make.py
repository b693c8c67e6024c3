"""Writes the workbooks and Parquet files beside it, as other programs write them.

pip install pandas pyarrow openpyxl && python make.py
"""

import uuid
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
# The same table as CLEAN in tests/io/dialects.rs.
NAMES = ["id", "town", "price", "visits", "seen", "member"]
ROWS = [
    ["007", "Zürich", 1234.5, 3, datetime(2024, 1, 31), True],
    ["008", "Köln, Süd", -2.25, 12000, datetime(2024, 2, 3, 18), False],
    ["009", None, None, 0, None, None],
    ["010", "Zürich", 0.1, 7, datetime(1969, 12, 31), True],
]


def workbook() -> None:
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Shops")
    del book["Sheet"]
    for row in [["Shops, spring"], [], NAMES, *ROWS, ["Total", None, 1232.35]]:
        sheet.append([None, *row])
    errors = book.create_sheet("Errors")
    for cell in ["ratio", 1, "#DIV/0!", 2]:
        errors.append([cell])
    book.save(HERE / "shops.xlsx")


def parquet() -> None:
    frame = pd.DataFrame(ROWS, columns=NAMES, index=[5, 3, 9, 1])
    for codec in ["snappy", "gzip", "lz4"]:
        frame.to_parquet(HERE / f"shops-{codec}.parquet", compression=codec)
    narrow = frame.astype({"price": "float32", "visits": "uint16", "town": "category"})
    narrow.to_parquet(
        HERE / "shops-zstd.parquet",
        compression="zstd",
        row_group_size=3,
        use_deprecated_int96_timestamps=True,
    )
    types = {
        "decimal": pa.array([Decimal("-12.34")], pa.decimal128(10, 2)),
        "day": pa.array([date(1970, 1, 11)]),
        "clock": pa.array([time(6)]),
        "huge": pa.array([2**64 - 1], pa.uint64()),
        "uuid": pa.array([uuid.UUID(int=0xAB).bytes], pa.uuid()),
        "list": pa.array([[1, 2]]),
        "infinite": pa.array([float("inf")]),
    }
    pq.write_table(pa.table(types), HERE / "types.parquet", store_schema=False)


if __name__ == "__main__":
    workbook()
    parquet()
