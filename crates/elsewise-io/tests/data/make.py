"""Writes the workbooks and Parquet files beside it, as other programs write them.

pip install pandas pyarrow openpyxl duckdb fastparquet && python make.py
"""

import uuid
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.worksheet.table import Table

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


def features() -> None:
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Shops"])
    sheet.append(["region", "sales", "hours", "twice", "plan"])
    for line, (region, hours, plan) in enumerate(
        [("north", 0.25, "a"), (None, 0.75, "#REF!"), (None, 1, "b"), ("south", 1.25, "a")], start=3
    ):
        sheet.append([region, line - 2, hours, f"=2*B{line}", plan])
        sheet[f"C{line}"].number_format = "h:mm"
    sheet.append(["Ergebnis", 10])
    sheet.merge_cells("A1:E1")
    sheet.merge_cells("A3:A5")
    sheet.add_table(Table(displayName="Shops", ref="A2:E7", totalsRowCount=1))
    book.save(HERE / "features.xlsx")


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
        "early": pa.array([datetime(1, 1, 1)], pa.timestamp("us")),
        "huge": pa.array([2**64 - 1], pa.uint64()),
        "uuid": pa.array([uuid.UUID(int=0xAB).bytes], pa.uuid()),
        "list": pa.array([[1, 2]]),
        "infinite": pa.array([float("inf")]),
    }
    pq.write_table(
        pa.table(types), HERE / "types.parquet", store_schema=False, use_deprecated_int96_timestamps=True
    )


def other_writers() -> None:
    spans = "(interval '1 month 2 days 6 hours', 'a'), (null, 'b')"
    duckdb.sql(f"copy (from (values {spans}) t(wait, zone)) to '{HERE / 'duckdb.parquet'}'")
    frame = pd.DataFrame({"wait": pd.to_timedelta([774, None], "h"), "zone": pd.Categorical([10, 20])})
    frame.to_parquet(HERE / "fastparquet.parquet", engine="fastparquet")
    clock = pa.array([30 * 3600 * 10**6, 6 * 3600 * 10**6]).view(pa.time64("us"))
    pq.write_table(pa.table({"wait": clock}), HERE / "long-clock.parquet")


if __name__ == "__main__":
    workbook()
    features()
    parquet()
    other_writers()
