"""What a program's tensors share, the dtypes of its branches and loops, its floats and its state: exact, or refused."""

import textwrap

import numpy as np
import onnx
import pytest
import torch
from core.lower.torch.test_torch_export import compiled, difference, dump, run
from onnx.reference import ReferenceEvaluator

SIZES = [(3, 4), (1, 4), (5, 1), (2, 2)]

EXACT = {
    "dictionaries and copied lists hold the very tensors": """
        a, b = x + 1, x + 2
        named, rows = {"a": a}, [a, b]
        sliced, joined = rows[1:], rows + [x]
        nested = {"rows": rows}
        nested["rows"].append(named["a"])
        a.mul_(n)
        sliced[0].neg_()
        return torch.cat(joined + rows + named.values())""",
    "a branch gives an older tensor": """
        a, b = x + 1, x + 2
        c = a if n > 1 else b
        d = c if n > 0 else x * 3
        d[0] = 9.0
        a.mul_(2)
        return torch.cat([a, b, c, d])""",
    "reshape copies only where no strides fit": """
        a = x.clone()
        a[:, 0].reshape(-1).add_(1)
        a.t().reshape(-1).mul_(2)
        a[:, ::2].reshape(-1).add_(n)
        a[:, :2].flatten().neg_()
        return a""",
    "contiguous copies only what is not": """
        a = x.clone()
        turned, column = a.t().contiguous(), a[:, 0].contiguous()
        turned.add_(1)
        a.mul_(2)
        return torch.cat([a.reshape(-1), turned.reshape(-1), column])""",
    "a view changes its shape in place": """
        a = x.clone()
        row, other = a[0], a.detach()
        row.unsqueeze_(0)
        a.t_()
        row.add_(n)
        return torch.cat([a.t(), other, row])""",
    "a row of an expanded tensor": """
        a = x[0].clone()
        wide = a.expand(3, -1)
        wide[0].add_(n)
        return wide * 1""",
    "is": """
        a = x.clone()
        b, rows = a, [a]
        tests = [a is x, a is b, rows[0] is a, a.detach() is a, a.float() is a, a[:] is a, (n > 1) is True]
        return torch.tensor(tests)""",
    "a sum starts as an integer": """
        total = torch.tensor(0)
        for step in range(3):
            total = total + x[0] * n
        return total""",
    "a loop changes a rank": """
        total = torch.tensor(0.0)
        for step in range(n):
            total = total + x[0]
        return total.reshape(-1)""",
    "a loop carries a tuple and a dictionary": """
        state, sums = (x, x * 0), {"all": x * 0}
        for step in range(n):
            state = (state[0] + state[1], state[0])
            sums["all"] = sums["all"] + state[1]
        return state[0] * sums["all"]""",
    "a loop fills a list with integers": """
        rows: List[Tensor] = []
        for step in range(n + 1):
            rows.append((x > step).long())
        return torch.stack(rows)""",
    "a loop reads the list that it fills": """
        rows: List[Tensor] = []
        for step in range(n + 1):
            rows.append(x if step == 0 else rows[-1] * 2)
        return torch.cat(rows)""",
    "floats have 64 bits": """
        share = (n + 25) * 0.6
        picked = [0.1, share][n % 2]
        numbers = [float(math.ceil(share)), picked, share % 0.1, math.log(n + 8, 2), min(share, 15.7), (n + 1) / 3]
        return torch.cat([torch.full([1], number, dtype=torch.float64) for number in numbers]) * 2**30 % 1""",
    "floats become a tensor by way of float32": "return torch.tensor([n + 0.1], dtype=torch.float64) * 2**30 % 1",
    "an empty axis has as many chunks as are asked for": """
        parts = x[:n].chunk(2)
        return torch.cat(parts).sum() + len(parts)""",
    "methods of lists and dictionaries": """
        sizes, named = [3, n, 1], {"a": x}
        sizes.sort()
        sizes.insert(1, sizes.pop())
        sizes.reverse()
        del sizes[0]
        named.update({"b": x * 2})
        y = named.setdefault("b", x) + named.get("c", x) + named.pop("a")
        return y * sizes[0] + sizes[1] * len(named)""",
}

REFUSED = {
    "its dtype is int64 or float32": """
        total = torch.tensor(0)
        for step in range(n):
            total = total + x.sum()
        return total * 2""",
    "its dtype is float32 or float64": "return (x if n > 0 else x.double()) * 2",
    "may or may not have changed": """
        a = x.clone()
        row = a[0] if n > 0 else a[-1]
        row.zero_()
        return a + 1""",
    "only a run shows whether they share memory": """
        rows = [x + 1]
        for step in range(n):
            rows.append(rows[0])
        rows[-1].zero_()
        return torch.cat(rows)""",
    "the same object": "y = x if n > 0 else x + 1\nreturn x * 2 if y is x else x",
    "several elements may share": "a = x.clone()\na.unfold(1, 2, 1).add_(1)\nreturn a",
    "constant strings": 'return x * 2 if str(n) in ["1", "2"] else x',
    "must be constant": 'mode = "ab" if n > 0 else "c"\nreturn x * len(mode)',
    "whether it is None": "y = x if n > 0 else None\nreturn x if y is None else y * 2",
    "tensors of one dtype": "return [x, x.long()][n]",
    "in float64": "return x * math.atan(n * 0.5)",
}


def sample(sizes):
    return torch.arange(float(np.prod(sizes))).view(sizes) - 2


@pytest.fixture
def convert(graphloupe, tmp_path):
    """Gives the messages. The export is `out.onnx`."""

    def run_convert(source, *options, status=0):
        if isinstance(source, str):
            (tmp_path / "in.txt").write_text(source)
            source = tmp_path / "in.txt"
        command = ["convert", source, "-o", tmp_path / "out.onnx", "--no-verify", *options]
        messages = graphloupe(*command, status=status).stderr
        assert (tmp_path / "out.onnx").exists() == (status == 0)
        return messages

    return run_convert


def scripted(body):
    inputs = {"x": sample(SIZES[0]), "n": 0}
    function = compiled(inputs, textwrap.dedent(body))
    return function, dump(function, inputs, fixed_sizes=False)


@pytest.mark.parametrize("name", EXACT)
def test_one_export_serves_all_sizes_and_paths(convert, tmp_path, name):
    function, text = scripted(EXACT[name])
    convert(text)
    model = onnx.load(tmp_path / "out.onnx")
    onnx.checker.check_model(model, full_check=True)
    for x, n in [(sample(sizes), n) for sizes in SIZES for n in range(3)]:
        with torch.jit.optimized_execution(False):
            assert difference(run(model, {"x": x, "n": n})[0], function(x, n)) is None, (x.shape, n)


@pytest.mark.parametrize("reason", REFUSED)
def test_what_only_a_run_decides_is_refused_at_a_node(convert, reason):
    messages = convert(scripted(REFUSED[reason])[1], status=1)
    assert "cannot export node" in messages and reason in messages


def test_a_long_chain_of_possible_aliases_is_refused(convert):
    lines = ["graph(%v0 : Float(2), %c : bool):"]
    for i in range(2100):
        lines += [f"  %v{i + 1} : Float(2) = prim::If(%c)", "    block0():"]
        lines += [
            f"      %r{i} : Float(2) = aten::relu(%v{i})",
            f"      -> (%r{i})",
            "    block1():",
            f"      -> (%v{i})",
        ]
    assert "may share memory with over 2000" in convert("\n".join([*lines, "  return (%v2100)"]), status=1)


def test_a_float_goes_in_and_comes_out_with_64_bits(convert, tmp_path):
    convert("graph(%a : float, %b : float):\n  %c : float = aten::sub(%a, %b)\n  return (%c)\n")
    (result,) = run(onnx.load(tmp_path / "out.onnx"), {"a": 2.0**24 + 1, "b": 0.1})
    assert (result.dtype, result.item()) == (np.float64, 2.0**24 + 1 - 0.1)


def test_a_write_to_a_weight_is_refused(convert, tmp_path):
    np.savez(tmp_path / "state.npz", seen=np.zeros((2, 2), np.float32))
    text = """graph(%self : __torch__.Counter, %x : Float(2)):
      %zero : int = prim::Constant[value=0]()
      %seen : Tensor = prim::GetAttr[name="seen"](%self)
      %row : Tensor = aten::select(%seen, %zero, %zero)
      %y : Tensor = aten::mul_(%row, %x)
      return (%y)"""
    messages = convert(text, "--weights", tmp_path / "state.npz", status=1)
    assert "node 'y'" in messages and "changes the model's 'seen'" in messages


def test_dropped_checks_and_changed_inputs_are_listed(convert):
    body = """
        assert n > 0, "n is {}".format(n)
        if x.size(0) > 9:
            if x.dim() == 2:
                raise ValueError("too long")
        return x.add_(n)"""
    messages = convert(scripted(body)[1])
    assert "n is <?>" in messages and "too long" in messages and "may change the input 'x'" in messages


BRANCH_WITHOUT_RULES = """graph(%self : __torch__.Layer, %x : Float(2), %flag : bool):
  %training : bool = prim::GetAttr[name="training"](%self)
  %both : bool = aten::__and__(%training, %training)
  %y : Tensor = prim::If(%CONDITION)
    block0():
      %a : Tensor = my::first(%x)
      %b : Tensor = my::second(%a)
      -> (%b)
    block1():
      -> (%x)
  return (%y)"""


def test_operators_without_a_rule_count_only_in_a_branch_that_can_be_taken(convert, tmp_path):
    messages = convert(BRANCH_WITHOUT_RULES.replace("CONDITION", "flag"), status=1)
    assert "my::first" in messages and "my::second" in messages
    convert(BRANCH_WITHOUT_RULES.replace("CONDITION", "both"))
    assert run(onnx.load(tmp_path / "out.onnx"), {"x": [1, 2], "flag": True})[0].tolist() == [1, 2]


def test_branches_nest_only_as_deeply_as_a_file_can_be_opened(convert, tmp_path):
    def nested(depth):
        lines = [f"%y{level} : Tensor = prim::If(%flag)\nblock0():" for level in range(depth)]
        lines.append(f"%y{depth} : Tensor = aten::neg(%x)")
        lines += [f"-> (%y{level})\nblock1():\n-> (%x)" for level in range(depth, 0, -1)]
        return "\n".join(["graph(%x : Float(2), %flag : bool):", *lines, "return (%y0)"])

    assert "node 'y20'" in convert(nested(21), status=1)
    convert(nested(20))
    evaluator = ReferenceEvaluator(str(tmp_path / "out.onnx"))
    assert evaluator.run(None, {"x": np.float32([1, 2]), "flag": np.array(True)})[0].tolist() == [-1, -2]
