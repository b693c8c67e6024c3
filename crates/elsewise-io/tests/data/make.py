"""Writes the workbooks and the Parquet, Stata, SPSS and SAS files beside it, as other programs write them.

apt install libreadstat1
pip install pandas pyarrow openpyxl duckdb fastparquet pyreadstat && python make.py
"""

import struct
import uuid
from ctypes import CDLL, CFUNCTYPE, c_double, c_long, c_size_t, c_ssize_t, c_void_p, string_at
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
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
# The same table as TRIAL in tests/io/datasets.rs, with codes for its labels.
TRIAL = {
    "id": ["007", "008", "009", "010", "011"],
    "town": ["Zürich", "Köln, Süd", "", "Zürich", "Besançon"],
    "arm": [0, 1, 1, 0, 1],
    "died": [0, 1, 0, 1, None],
    "smokes": [1, 2, 2, None, 1],
    "age": [34, 90, 51, None, 28],
    "dose": [0.1, -2.25, None, 1234.5, 0],
    "born": [date(1990, 1, 31), date(1934, 2, 3), None, date(1969, 12, 31), date(1996, 2, 29)],
    "seen": [datetime(2024, 1, 31, 18), datetime(2024, 2, 3, 6, 30, 15), None, datetime(1959, 1, 1), None],
}
VALUE_LABELS = {
    "arm": {0: "placebo", 1: "Médicament"},
    "died": {0: "alive", 1: "dead"},
    "smokes": {1: "Yes", 2: "No"},
    "age": {90: "90 or more"},
}
LABELS = {"arm": "Arm of the trial", "age": "Âge à l'entrée"}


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


def stata() -> None:
    frame = pd.DataFrame(TRIAL).astype({"arm": "int8", "dose": "float32"})
    frame = frame.assign(born=pd.to_datetime(frame["born"]))
    shared = {
        "write_index": False,
        "time_stamp": datetime(2024, 1, 1),
        "convert_dates": {"born": "td", "seen": "tc"},
        "value_labels": VALUE_LABELS,
        "variable_labels": LABELS,
    }
    frame.to_stata(HERE / "trial-114.dta", version=114, **shared)
    frame.to_stata(HERE / "trial-117.dta", version=117, convert_strl=["town"], **shared)
    frame.to_stata(HERE / "trial-118.dta", version=118, convert_strl=["town"], **shared)
    frame.to_stata(HERE / "trial-119.dta", version=119, byteorder="big", **shared)

    codes = {
        "score": [1.5, "a", "z", 2.5],
        "visits": [1, 2, 3, "a"],
        "site": [1, 2, 3, 1],
        "month": [0, -1, 769, None],
        "quarter": [0, -1, 257, None],
        "half": [0, -1, 129, None],
        "week": [0, -1, 53, None],
        "year": [1960, 1959, 2024, None],
        "never": [0, 1e30, 0, 0],
    }
    formats = {"month": "%tm", "quarter": "%-tq", "half": "%th", "week": "%tw", "year": "%ty", "never": "%td"}
    pyreadstat.write_dta(
        pd.DataFrame(codes),
        HERE / "codes.dta",
        missing_user_values={"score": ["a", "z"], "visits": ["a"]},
        variable_value_labels={
            "visits": {1: "1", 2: "2", 3: "3 or more", "a": "refused"},
            "site": {1: "Newport", 2: "Newport", 3: "Bath"},
        },
        variable_format=formats,
    )


def spss() -> None:
    frame = pd.DataFrame(TRIAL).fillna({"smokes": 9, "age": 998})
    frame.loc[2, "town"] = "?"
    frame.loc[2, "born"] = date(1582, 10, 14)
    shared = {
        "column_labels": LABELS,
        "variable_value_labels": {**VALUE_LABELS, "smokes": {1: "Yes", 2: "No", 9: "Refused"}},
        "missing_ranges": {"town": ["?"], "smokes": [9], "age": [{"lo": 997, "hi": 999}], "born": [0]},
    }
    pyreadstat.write_sav(frame, HERE / "trial.sav", **shared)
    pyreadstat.write_sav(frame, HERE / "trial-packed.sav", row_compress=True, **shared)
    pyreadstat.write_sav(frame, HERE / "trial.zsav", compress=True, **shared)

    codes = {"sex": ["f", "m", "x"], "clock": [21600, 108000, None], "remark": ["é" * 300, "", "b"]}
    pyreadstat.write_sav(
        pd.DataFrame(codes),
        HERE / "codes.sav",
        variable_value_labels={"sex": {"f": "female", "m": "male", "x": "not said"}},
        missing_ranges={"sex": ["x"]},
        variable_format={"clock": "TIME8"},
    )
    # pyreadstat writes UTF-8 alone, so the text and its encoding are put in afterwards.
    pyreadstat.write_sav(pd.DataFrame({"town": ["######"]}), HERE / "cyrillic.sav")
    written = (HERE / "cyrillic.sav").read_bytes().replace(b"######", "Москва".encode("cp1251"))
    written = written.replace(struct.pack("<i", 65001), struct.pack("<i", 1251))
    written = written.replace(struct.pack("<i", 5) + b"UTF-8", struct.pack("<i", 12) + b"windows-1251")
    (HERE / "cyrillic.sav").write_bytes(written)


def sas() -> None:
    frame = pd.DataFrame(TRIAL)
    for version in [5, 8]:
        path = HERE / f"trial-{version}.xpt"
        pyreadstat.write_xport(frame, path, column_labels=LABELS, file_format_version=version)
    counts, _ = pyreadstat.read_xport(HERE / "trial-8.xpt", disable_datetime_conversion=True)
    sas7bdat(counts, HERE / "trial.sas7bdat", is_packed=False)
    sas7bdat(counts, HERE / "trial-packed.sas7bdat", is_packed=True)


def sas7bdat(frame: pd.DataFrame, path: Path, is_packed: bool) -> None:
    """Through ReadStat's C library, since pyreadstat does not offer its writer of this format."""
    library = CDLL("libreadstat.so.1")
    library.readstat_writer_init.restype = library.readstat_add_variable.restype = c_void_p
    writer = c_void_p(library.readstat_writer_init())
    text, double = 0, 5
    formats = {"born": b"DATE", "seen": b"DATETIME"}
    variables = []
    for name in frame:
        kind, width = (double, 8) if frame[name].dtype == float else (text, 40)
        variable = c_void_p(library.readstat_add_variable(writer, name.encode(), kind, c_size_t(width)))
        library.readstat_variable_set_label(variable, LABELS.get(name, "").encode())
        library.readstat_variable_set_format(variable, formats.get(name, b""))
        variables.append(variable)
    with path.open("wb") as file:
        write = CFUNCTYPE(c_ssize_t, c_void_p, c_size_t, c_void_p)(
            lambda start, length, _: file.write(string_at(start, length))
        )
        library.readstat_set_data_writer(writer, write)
        library.readstat_writer_set_compression(writer, is_packed)
        library.readstat_begin_writing_sas7bdat(writer, None, c_long(len(frame)))
        for row in frame.itertuples(index=False):
            library.readstat_begin_row(writer)
            for variable, value in zip(variables, row, strict=True):
                if isinstance(value, str):
                    library.readstat_insert_string_value(writer, variable, value.encode())
                elif pd.isna(value):
                    library.readstat_insert_missing_value(writer, variable)
                else:
                    library.readstat_insert_double_value(writer, variable, c_double(value))
            library.readstat_end_row(writer)
        assert library.readstat_end_writing(writer) == 0


if __name__ == "__main__":
    workbook()
    features()
    parquet()
    other_writers()
    stata()
    spss()
    sas()
