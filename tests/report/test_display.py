import subprocess
import sys

from corrpipe.report.formatting import decimal, level

NOTEBOOK = """
import sys, numpy as np, corrpipe
x = np.random.default_rng(0).normal(size=(400, 2))
result = corrpipe.CorruptedLabelClassifier(backend="logistic").fit(x, x[:, 0] > 0).result_
print(result)
shown = result._repr_html_()
assert shown.count("<svg") >= 3 and "<html" not in shown and "<body" not in shown
result.report("report.html")
assert "mlflow" not in sys.modules
"""


def test_a_result_prints_displays_and_writes_its_report_without_mlflow(tmp_path):
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Verdict: " in done.stdout and "On the 400 rows" in done.stdout
    assert (tmp_path / "report.html").read_text().startswith("<!doctype html>")


def test_dust_reads_as_zero_but_a_tiny_threshold_keeps_its_digits():
    assert [decimal(each) for each in (6.9e-09, -6.9e-09, 0.0002, 0.5)] == [
        "0.000",
        "0.000",
        "0.0002",
        "0.500",
    ]
    assert level(6.9e-09) == "0.0000000069"
