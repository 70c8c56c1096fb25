"""tests/layering, which tests/run applies to the tree, fails on each thing that it forbids."""

import shutil

import pytest

from rig import ROOT, run


@pytest.mark.parametrize(
    ("file", "line", "complaint"),
    [
        ("src/analysis/ledger.c", '#include "findings/finding.h"', "not below it"),
        ("src/analysis/ledger.c", '#include "../report/report.h"', "not below it"),
        ("src/wire/names.c", '#include "trace/file.h"', "not below it"),
        ("src/trace/file.c", '#include "shim/base/tracing.h"', "not below it"),
        ("src/shim/base/new.c", '#include "trace/file.h"', "not below it"),
        ("src/shim/base/new.c", '#include "shim/count/slots.h"', "not below it"),
        ("src/shim/kernel/new.c", '#include "shim/count/slots.h"', "not below it"),
        ("src/shim/count/checkpoint.c", '#include "shim/count/account.h"', "in a circle"),
        ("src/shim/loose.c", "", "no room"),
        ("src/drawer/new.c", "", "no layer"),
        ("src/findings/new.c", "const struct wire_tick *tick;", "the model's job"),
        ("src/output/text/new.c", "int pid = trace->header.process.pid;", "the model's job"),
        ("src/model/model.h", "struct wire_header copy;", "the model's job"),
        ("tools/new.c", "struct wire_process process;", "the model's job"),
    ],
)
def test_a_fault_is_named(tmp_path, file, line, complaint):
    for folder in ("src", "tools"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / file).parent.mkdir(exist_ok=True)
    with (tmp_path / file).open("a") as text:
        text.write(line + "\n")
    (said,) = run(ROOT / "tests/layering", tmp_path, status=1).stdout.splitlines()
    assert complaint in said
    assert file.removesuffix(".c") in said
