"""The examples of docs/python.md run in order in one folder, and print the `text` blocks that follow them."""

import re
import sys
import types
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/python.md"


def test_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shown, names = [], {}
    notebook = types.SimpleNamespace(get_ipython=lambda: types.SimpleNamespace(kernel=1), display=shown.append)
    blocks = re.findall(r"```(python|text)\n(.*?)```", PAGE.read_text(), re.DOTALL)
    for language, code in blocks:
        if language == "text":
            assert set(code.splitlines()) <= set(capsys.readouterr().out.splitlines())
            continue
        with monkeypatch.context() as patch:
            for module in ("IPython", "IPython.display") if ".show(" in code else ():
                patch.setitem(sys.modules, module, notebook)
            exec(code, names)
    assert len(blocks) > 5
    assert "Gemm" in shown[0].svg
