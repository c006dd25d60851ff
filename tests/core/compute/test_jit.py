import os
import subprocess
import sys

IMPORT = "from shapewise_core.compute.jit import kernel\n"


def test_cached_code_follows_a_change_in_an_inlined_kernel(tmp_path):
    (tmp_path / "shapewise_outer.py").write_text(
        f"{IMPORT}from shapewise_inner import step\n@kernel\ndef run():\n    return step()\n"
    )

    def run(value):
        (tmp_path / "shapewise_inner.py").write_text(
            f"{IMPORT}@kernel(inline=True)\ndef step():\n    return {value}\n"
        )
        program = "from shapewise_outer import run; print(run(), len(run.stats.cache_hits))"
        environment = {**os.environ, "SHAPEWISE_KERNEL_DIR": str(tmp_path / "kernels")}
        command = [sys.executable, "-B", "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
