"""A typed column means the same in pandas, Polars, Arrow, Parquet and Feather, whole or in parts."""

import datetime
import json
import sys
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.feather
import pyarrow.parquet
import pytest

from elsewise import UnitRegressor, _native
from elsewise._frames import Frame
from shops import QUICK, QUICK_FLAGS, command, command_table

pytestmark = pytest.mark.filterwarnings("ignore::elsewise.DataWarning")

ROWS = 90
ROLES = ["--outcome", "y", "--action", "dose", "--id", "unit"]
UNITS = ["s", "ms", "us", "ns"]


def on_arrow(values, kind):
    return pd.array(pa.array(values, kind), pd.ArrowDtype(kind))


def moments(k, random):
    return (pd.Timestamp("2024-03-30") + pd.to_timedelta(k * 7, "h")).as_unit(random.choice(UNITS))


# Each makes a column from small whole numbers.
TYPES = {
    "float": lambda k, random: (k / 10).astype(random.choice(["float32", "float64"])),
    "integer": lambda k, random: pd.array(k, random.choice(["Int8", "UInt16", "Int32", "UInt64"])),
    "truth": lambda k, random: pd.array(k % 2 == 0, "boolean"),
    "text": lambda k, random: np.array(["NA", "EU", " Zürich", "=1", "a,b"], object)[k % 5],
    "digits as categories": lambda k, random: pd.Categorical((10 * k).astype(str)),
    "moment": moments,
    "moment in a zone": lambda k, random: moments(k, random).tz_localize("UTC").tz_convert("Europe/Berlin"),
    "date": lambda k, random: [datetime.date(1 + 250 * int(one), 2, 3) for one in k],
    "clock": lambda k, random: [datetime.time(int(one), 30) for one in k],
    "duration": lambda k, random: pd.to_timedelta(k * 1001 - 2000, "h").as_unit(random.choice(UNITS)),
    "decimal": lambda k, random: on_arrow([Decimal(int(one)) / 8 for one in k], pa.decimal128(12, 3)),
}


def random_frame(seed):
    random = np.random.default_rng(seed)
    columns, outcome = {"unit": 2**60 + np.arange(ROWS)}, random.normal(size=ROWS)
    for name in random.permutation(list(TYPES))[:7].tolist():
        k = random.integers(0, 9, ROWS)
        columns[name] = pd.Series(TYPES[name](k, random)).mask(random.random(ROWS) < random.choice([0, 0.2]))
        outcome += k / 4
    frame = pd.DataFrame(columns | {"dose": random.random(ROWS), "y": outcome})
    return frame.set_axis(random.permutation(ROWS))


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write_table(table, max_chunksize=7)


def write_parts(table, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for part, start in enumerate(range(0, len(table), 8)):
        pa.parquet.write_table(table.slice(start, 8), path / f"part.{part}.parquet")


WRITERS = {
    "parquet": lambda table, path: pa.parquet.write_table(table, path, row_group_size=40),
    "feather": lambda table, path: pa.feather.write_feather(table, path, chunksize=40),
    "parquet of polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
    "feather of polars": lambda table, path: pl.from_arrow(table).write_ipc(path, compression="zstd"),
    "stream": write_stream,
    "folder": write_parts,
}


def fitted_bytes(frame, path):
    UnitRegressor("dose", id="unit", **QUICK).fit(frame, "y").save(path)
    return path.read_bytes()


@pytest.mark.parametrize("seed", range(8))
def test_a_random_frame_gives_the_same_model_and_answers_in_every_form(seed, tmp_path):
    frame = random_frame(seed)
    table, stored = pa.Table.from_pandas(frame), tmp_path / "model"
    expected_bytes = fitted_bytes(frame, stored)
    model = UnitRegressor.load(stored)
    expected = model.predict(frame)
    assert len(set(expected)) == ROWS

    for whole in [frame, frame.convert_dtypes(dtype_backend="pyarrow"), table, pl.from_arrow(table)]:
        assert fitted_bytes(whole, tmp_path / "other") == expected_bytes
        parts = [model.predict(whole[start : start + 13]) for start in range(0, ROWS, 13)]
        np.testing.assert_array_equal(np.concatenate(parts), expected)
    for name, write in WRITERS.items():
        write(table, tmp_path / name)
        command("fit", tmp_path / name, *ROLES, *QUICK_FLAGS, "--out", tmp_path / "other")
        assert (tmp_path / "other").read_bytes() == expected_bytes, name
        answers = command_table("predict", stored, tmp_path / name)
        np.testing.assert_array_equal(answers["mean"], expected, err_msg=name)
        np.testing.assert_array_equal(answers["unit"], frame["unit"], err_msg=name)


def as_read(values):
    """The library's reading of a column of evidence."""
    rows = len(values)
    frame = Frame.of({"x": values, "y": np.zeros(rows)})
    (table, _), _ = _native.Reader("{}").training(
        frame, json.dumps({"outcome": "y", "actions": []}), [], [], None, []
    )
    return list(table.column("x"))


def through_arrow(values):
    return pa.chunked_array([pa.array(values)])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array([36, -6], "m8[h]"), [1.5, -0.25]),
        (np.array(["1970-02", "1971-01"], "M8[M]"), [31, 365]),
        (np.array([0.1, 2], ">f4"), [0.1, 2]),
        (np.array([0.5, 2], "f2"), [0.5, 2]),
        (np.array([b"a", b"b"]), ["a", "b"]),
        (pd.Series([datetime.date(1970, 1, 2), datetime.datetime(1970, 1, 2, 12)]), [1, 1.5]),
        (pd.Series([1, "2", 2.5]), [1, 2, 2.5]),
        (pd.Series([Decimal("1.500"), Decimal("2")]), [1.5, 2]),
        (pd.Series([0.0, 2.0], dtype="Sparse[float]"), [0, 2]),
        (pd.Series(pd.cut([1, 20], [0, 10, 20])), ["(0, 10]", "(10, 20]"]),
        (through_arrow(pd.cut([1, 20], [0, 10, 20])), ["(0, 10]", "(10, 20]"]),
        (through_arrow(pd.Categorical(pd.PeriodIndex(["2024-02"], freq="M"))), ["2024-02"]),
        (pd.Series([b"a", None]), ["a", None]),
        (pd.Series([10, 20], dtype="category"), ["10", "20"]),
        (pd.Series(["NA", "EU"]), [None, "EU"]),
        (pd.Series(["NA", "EU", None]), ["NA", "EU", None]),
        (pl.Series([2**70, 1], dtype=pl.Int128), [2.0**70, 1]),
        (pl.Series(["2", "1"], dtype=pl.Enum(["1", "2"])), ["2", "1"]),
        (through_arrow([pa.MonthDayNano([1, 2, 43_200 * 10**9])]), [32.5]),
        (through_arrow(pa.array([uuid.UUID(int=171).bytes], pa.uuid())), [str(uuid.UUID(int=171))]),
        (through_arrow(pa.array([Decimal("-0.25")], pa.decimal256(50, 2))), [-0.25]),
        (through_arrow(pa.RunEndEncodedArray.from_arrays([2, 3], ["a", "b"]).slice(1)), ["a", "b"]),
    ],
)
def test_the_value_of_each_type(values, expected):
    assert as_read(values) == expected


@pytest.mark.parametrize("length", ["Y", "Q", "Q-MAR", "M", "W", "W-WED", "W-SAT", "D", "h", "min", "s"])
def test_periods_and_ranges_are_spelled_as_pandas_spells_them(length):
    periods = pd.Series(pd.period_range("1969-12-20", periods=5, freq=length))
    assert _native.as_given("x", pa.table({"x": periods})) == [str(period) for period in periods]
    for breaks, closed in [([0, 10, 25], "right"), ([0.0, 0.5, 2.0], "left")]:
        ranges = pd.Series(pd.IntervalIndex.from_breaks(breaks, closed))
        assert _native.as_given("x", pa.table({"x": ranges})) == [str(one) for one in ranges]


def test_a_model_of_format_1_still_counts_durations_in_its_files_unit(tmp_path):
    """The model and its answers are those of commit a7d445a."""
    stored = Path(__file__).parents[1] / "released" / "durations"
    model, table, answers = (stored.with_suffix(ending) for ending in [".model", ".parquet", ".csv"])
    UnitRegressor.load(model).save(tmp_path / "saved again")
    for path in [model, tmp_path / "saved again"]:
        assert "fit it again" in command("predict", path, table).stderr
        found = command_table("predict", path, table)["mean"]
        np.testing.assert_allclose(found, pd.read_csv(answers)["mean"], rtol=1e-3)


def test_a_model_of_format_1_warns_of_durations_that_it_may_have_counted_in_seconds(tmp_path):
    stored = Path(__file__).parents[1] / "released" / "durations"
    table = pd.read_parquet(stored.with_suffix(".parquet"))
    for unit, is_doubtful in [("s", True), ("us", False)]:
        table.assign(dose=pd.Timedelta(days=1).as_unit(unit)).to_parquet(tmp_path / "table")
        said = command("predict", stored.with_suffix(".model"), tmp_path / "table").stderr
        assert ("'dose' are read as days, but" in said) == is_doubtful


def test_a_model_of_format_1_still_counts_hourly_periods_in_hours(tmp_path):
    stored = Path(__file__).parents[1] / "released" / "durations"
    hours = pd.period_range("2024-01-01", periods=3, freq="h")
    means = []
    for wait in [hours, hours.asi8]:
        pd.DataFrame({"wait": wait, "dose": 0.5}).to_parquet(tmp_path / "table")
        means.append(command_table("predict", stored.with_suffix(".model"), tmp_path / "table")["mean"])
    np.testing.assert_array_equal(*means)


def test_plain_numbers_in_many_batches_are_those_of_the_same_table_as_text(tmp_path):
    rng = np.random.default_rng(0)
    small = {"unit": np.arange(ROWS), "x": np.arange(ROWS) % 7, "dose": rng.normal(size=ROWS)}
    fitted_bytes(pd.DataFrame(small).assign(y=rng.normal(size=ROWS)), tmp_path / "model")
    rows = 70_001
    table = pd.DataFrame(
        {
            "unit": np.uint64(2**63) + rng.permutation(rows).astype(np.uint64),
            "x": pd.array(rng.integers(7, size=rows), "Int8").copy(),
            "dose": np.where(rng.random(rows) < 0.1, -0.0, rng.normal(size=rows)),
        }
    )
    table.loc[::9, "x"] = None
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet", row_group_size=30_000)
    answers = [
        command("predict", tmp_path / "model", tmp_path / name).stdout for name in ("t.csv", "t.parquet")
    ]
    assert answers[0].count("\n") == rows + 1
    assert answers[0] == answers[1]

    table.loc[rows - 1, "dose"] = np.inf
    table.to_parquet(tmp_path / "t.parquet")
    refused = command("predict", tmp_path / "model", tmp_path / "t.parquet", status=2)
    assert (refused.stdout, f"row {rows}, column 'dose'" in refused.stderr) == ("", True)


def test_text_that_is_not_utf8_is_refused():
    with pytest.raises(ValueError, match="cannot read column 'x'"):
        as_read(through_arrow(pa.array([b"\xff"]).view(pa.string())))


def test_a_type_that_only_polars_has_is_refused_only_where_it_is_read(tmp_path):
    frame = pl.from_pandas(plain_frame()).with_columns(key=pl.int_range(ROWS).cast(pl.Int128))
    fit = ["fit", tmp_path / "table", *ROLES[:4], *QUICK_FLAGS, "--out", tmp_path / "model"]
    frame.write_parquet(tmp_path / "table")
    assert "'key' holds 128-bit whole numbers" in command(*fit, status=2).stderr
    command(*fit, "--ignore", "key")
    assert evidence_of(tmp_path / "model") == ["x"]
    frame.write_ipc(tmp_path / "table")
    assert "has a type that cannot be read" in command(*fit, status=2).stderr


def plain_frame():
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=ROWS) for name in ["x", "dose", "y"]}
    return pd.DataFrame(columns, index=pd.RangeIndex(1000, 1000 + 2 * ROWS, 2, name="unit"))


def evidence_of(path):
    return UnitRegressor.load(path).summary().roles["evidence"]


@pytest.mark.parametrize("is_a_range", [True, False])
def test_an_index_is_an_id_or_nothing(is_a_range, tmp_path):
    frame = plain_frame() if is_a_range else plain_frame().sample(frac=1, random_state=0)
    expected = fitted_bytes(frame.reset_index(), tmp_path / "model")
    assert fitted_bytes(frame, tmp_path / "model") == expected
    for write in [frame.to_parquet, frame.to_feather]:
        write(tmp_path / "table")
        command("fit", tmp_path / "table", *ROLES, *QUICK_FLAGS, "--out", tmp_path / "model")
        assert (tmp_path / "model").read_bytes() == expected
        assert command_table("predict", tmp_path / "model", tmp_path / "table")["unit"].tolist() == list(
            frame.index
        )
        said = command(
            "fit", tmp_path / "table", *ROLES[:4], *QUICK_FLAGS, "--out", tmp_path / "model"
        ).stderr
        assert "'unit' is the frame's index" in said
        assert evidence_of(tmp_path / "model") == ["x"]
    for table in [frame, pa.Table.from_pandas(frame)]:
        assert UnitRegressor("dose", **QUICK).fit(table, "y").summary().roles["evidence"] == ["x"]


def test_answers_about_units_named_by_an_index_keep_it_as_their_index():
    frame = plain_frame()
    units = UnitRegressor("dose", id="unit", **QUICK).fit(frame, "y").abduct(frame)
    answers = units.whatif({"dose": 0.5})
    assert answers.reset_index()["unit"].tolist() == list(frame.index)
    for queries in [{"unit": [1004, 1000]}, {"row": [3, 1]}]:
        pd.testing.assert_frame_equal(
            units.whatif(pd.DataFrame(queries | {"dose": 0.5})), answers.iloc[[2, 0]]
        )


def test_a_partitioned_folder_is_one_table(tmp_path):
    frame = plain_frame().reset_index()
    frame["shop size"] = np.repeat([5, 10, 20], ROWS // 3)
    frame["region"] = np.tile(np.repeat(["a/b=c", "süd", None], ROWS // 9), 3)
    frame["zone"] = pd.Categorical(np.tile(["1", "2"], ROWS // 2))
    frame.to_parquet(tmp_path / "table", partition_cols=["shop size", "region", "zone"])
    command("fit", tmp_path / "table", *ROLES, *QUICK_FLAGS, "--out", tmp_path / "model")
    assert evidence_of(tmp_path / "model") == ["x", "shop size", "region", "zone"]
    answers = command_table("predict", tmp_path / "model", tmp_path / "table").sort_values("unit")
    np.testing.assert_array_equal(answers["mean"], UnitRegressor.load(tmp_path / "model").predict(frame))

    asked = ["predict", tmp_path / "model", tmp_path / "table"]
    assert (
        "outside that folder" in command(*asked, "--out", tmp_path / "table" / "a.parquet", status=2).stderr
    )
    frame.drop(columns="x").to_parquet(tmp_path / "table" / "late.parquet")
    assert "late.parquet: it has no column 'x'" in command(*asked, status=2).stderr
    frame.to_csv(tmp_path / "table" / "a.csv")
    assert "a.csv: a folder is read as" in command(*asked, status=2).stderr


@pytest.mark.parametrize(
    "write",
    [
        lambda path: pa.feather.write_feather(
            pa.table({"y": np.zeros(17_000_000)}), path, compression="zstd"
        ),
        lambda path: pa.feather.write_feather(
            pa.table({"y": pa.Array.from_buffers(pa.null(), 2**30, [None])}), path, chunksize=2**30
        ),
        lambda path: pa.dataset.write_dataset(
            pa.table({"y": pa.Array.from_buffers(pa.null(), 2**28, [None])}),
            path,
            format="feather",
            max_rows_per_file=2**26,
            max_rows_per_group=2**26,
            min_rows_per_group=2**26,
        ),
    ],
    ids=["zeros", "rows", "rows of all the parts"],
)
def test_a_small_file_that_unpacks_past_the_limit_is_refused(write, tmp_path):
    write(tmp_path / "table")
    refusal = command("fit", tmp_path / "table", "--outcome", "y", "--out", tmp_path / "model", status=2)
    assert "unpacks to more than 128 MiB" in refusal.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells how much memory there is")
def test_a_file_that_states_more_rows_than_memory_holds_is_refused_unread(tmp_path):
    nulls = pa.Array.from_buffers(pa.null(), 10**8, [None])
    table = pa.table({f"c{at}": nulls for at in range(15_000)})
    pa.feather.write_feather(table, tmp_path / "table", chunksize=10**8)
    refusal = command("fit", tmp_path / "table", "--outcome", "c0", "--out", tmp_path / "model", status=2)
    assert "100000000 rows of 15000 columns need at least 6000000 MB" in refusal.stderr
