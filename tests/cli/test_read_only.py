import os
import subprocess
import sys

# Root may write anywhere unless it gives up that right.
AS_A_USER = (
    ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
)


def test_a_read_only_project_is_refused_before_training(tmp_path, customers):
    customers(100).to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "pipeline.yaml").write_text("data: {path: table.csv, label: churned}\nnoise: ccn\n")
    tmp_path.chmod(0o555)
    command = [*AS_A_USER, sys.executable, "-c", "from corrpipe.cli import main; main(['run'])"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    tmp_path.chmod(0o755)
    assert done.returncode == 2
    assert "read-only" in done.stderr
    assert "Training" not in done.stderr and "Traceback" not in done.stderr
