"""`tox -e git-install`: pip installs the last commit from its git URL."""

import sys

from tests.deployment.installed import Installed, succeed
from tests.user import CHECKOUT


def test_an_install_from_a_git_url_runs_gensim(tmp_path):
    succeed(sys.executable, "-m", "venv", environment := tmp_path / "environment")
    succeed(environment / "bin/pip", "install", f"git+{CHECKOUT.as_uri()}")
    Installed(environment).check_that_gensim_runs(tmp_path)
