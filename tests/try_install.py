"""Install Gravida in a clean environment outside the checkout, and use it there.

Usage: python tests/try_install.py WHEEL_OR_URL
"""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

LOCK = Path(__file__).parents[1].resolve() / "requirements.lock"


def use(folder):
    def gravida(command):
        subprocess.run([program, *command.split()], cwd=folder, check=True)

    program = folder / "bin" / "gravida"
    assert len(list(folder.glob("lib/*/site-packages/gravida/clinic/locale/*/*/django.mo"))) == 5
    gravida("simulate clinic --size 20 --out data")
    gravida("triage data/readings.csv --pregnancies data/pregnancies.csv --out list.html")
    assert "SIM-0020" in (folder / "list.html").read_text("utf-8")
    gravida("simulate postpartum --out women.csv")
    gravida("study postpartum women.csv --model logistic --out study")
    gravida("score study/model.gravida women.csv --out pages.html")

    with subprocess.Popen(
        [program, "demo", "--size=20"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            address, get = demo.stdout.readline().split()[-1], build_opener(ProxyHandler({})).open
            assert b"Simulated clinic" in get(address).read()
            assert b"@page" in get(f"{address}static/clinic/clinic.css").read()
        finally:
            demo.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        venv.create(name, with_pip=True)
        install = [
            "install",
            "--quiet",
            "--no-compile",
            "--disable-pip-version-check",
            "--constraint",
            LOCK,
        ]
        subprocess.run([f"{name}/bin/pip", *install, sys.argv[1]], check=True)
        use(Path(name))
