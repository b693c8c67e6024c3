"""Threads, signals and forks."""

import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has neither fork nor these signals")

# Hours of training, so that only an interrupt ends it within the test.
ENDLESS = {"model": "nonlinear", "width": 1024, "samples": 1024, "members": 64, "particles": 2}
PATIENCE = 120


def run_script(body):
    start = (
        "import os, signal, threading\nfrom elsewise import *\nfrom shops import *\ntable = make_shops()\n"
    )
    script = [sys.executable, "-c", start + textwrap.dedent(body)]
    done = subprocess.run(
        script, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_another_thread_runs_during_a_fit_and_ctrl_c_ends_it():
    # The signal is sent by a Python thread, which needs the GIL while the fit is under way.
    said = run_script(f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = UnitRegressor("price", id="shop", **{ENDLESS | {"width": 256, "samples": 256}})
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            model.fit(make_shops(5000), "sales")
        except KeyboardInterrupt:
            print("interrupted", hasattr(model, "n_features_in_"))
        print(len(UnitRegressor("price", id="shop", **QUICK).fit(table, "sales").predict(table)))
    """)
    assert said == ["interrupted", "False", "240"]


def test_a_forked_child_fits_and_asks_its_parents_units():
    said = run_script("""
        model = UnitRegressor("price", id="shop", n_jobs=2, **QUICK).fit(table, "sales")
        units = model.abduct(table)
        laws, expected = units.distribution({"price": 5}), units.whatif({"price": 5})["median"].to_list()
        if (child := os.fork()) == 0:
            signal.alarm(100)
            again = model.fit(table, "sales").abduct(table)
            medians = [laws.median(), *(one.whatif({"price": 5})["median"] for one in (units, again))]
            del units, laws
            os._exit(0 if all(list(values) == expected for values in medians) else 1)
        print(os.waitpid(child, 0)[1])
    """)
    assert said == ["0"]


def test_ctrl_c_ends_the_command_and_leaves_no_file(table, tmp_path):
    table.to_csv(tmp_path / "shops.csv", index=False)
    flags = [f"--{name}={value}" for name, value in ENDLESS.items()]
    line = [sys.executable, "-m", "elsewise", "fit", "shops.csv", "--outcome=sales", "--out=model", *flags]

    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c) as process:
        try:
            assert b"dates" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == -signal.SIGINT
        finally:
            process.kill()
    assert not (tmp_path / "model").exists()


def test_the_command_does_not_import_scikit_learn():
    check = "import sys, elsewise.__main__; sys.exit('sklearn' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
