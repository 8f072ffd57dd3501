import re
import shlex

import pytest

from jarbes_py.cli import main
from jarbes_py.cli.flags import as_flags


@pytest.mark.parametrize(
    ("python", "shell"),
    [
        (
            'Give columns={"TE": "a b", "seTE": "s}"}.',
            "Give --columns 'TE=a b' --columns 'seTE=s}'.",
        ),
        ("Choose sheet='Data' or sheet=2.", "Choose --sheet Data or --sheet 2."),
        ("Leave out measure=. Give cluster=False", "Leave out --measure. Give --no-cluster"),
        ("Give keep_all=True (--keep-all).", "Give --keep-all."),
        ("Li (n=40): x is 'a=1'", "Li (n=40): x is 'a=1'"),
    ],
)
def test_options_become_flags(python, shell):
    assert as_flags(python, {"columns", "sheet", "measure", "cluster", "keep_all"}) == shell


def test_advice_can_be_pasted(saved, capsys):
    path = str(saved("Study,Drug (n=9),Rival's\nA,2/4,1/5\n"))
    with pytest.raises(SystemExit, match="2"):
        main(["read", path])
    flags = re.search("(--columns .*) to compare", capsys.readouterr().err)[1]
    with pytest.raises(SystemExit, match="0"):
        main(["read", path, *shlex.split(flags)])
    assert "A,1.386294" in capsys.readouterr().out  # the log of an odds ratio of 4
