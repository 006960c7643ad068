"""Edited programs load in PyTorch, compute what the edit means, and declare the types that they really have."""

import json
import random

import pytest
import torch
import torch.nn.functional as F
from core.formats.torch_export.programs import OTHER_BATCH, Function
from core.run.torch.reference import assert_same, run
from torch import nn
from torch.export import Dim
from torch.utils import _pytree as pytree

from core.formats.torch_export import programs


def edit(graphloupe, source, *edits, status=0, suffix=".pt2"):
    script, target = source.with_suffix(".json"), source.with_name("edited" + suffix)
    script.write_text(json.dumps({"version": 1, "edits": edits}))
    return target, graphloupe("edit", source, "--script", script, "-o", target, status=status).stderr


class TypeCheck(torch.fx.Interpreter):
    """Holds each declared dtype and shape against what the node gives."""

    def __init__(self, module):
        super().__init__(module)
        self.sizes = {}

    def run_node(self, node):
        result, declared = super().run_node(node), node.meta.get("val")
        if isinstance(result, torch.Tensor):
            assert (declared.dtype, declared.dim()) == (result.dtype, result.dim()), node.name
            for dim, size in zip(declared.shape, result.shape, strict=True):
                formula = dim.node.expr.subs(self.sizes) if isinstance(dim, torch.SymInt) else dim
                assert self.sizes.setdefault(formula, size) if getattr(formula, "is_Symbol", False) else formula == size
        return result


def checked_results(path, *inputs):
    loaded = torch.export.load(path)
    weights = {**loaded.state_dict, **loaded.constants}
    lifted = [weights[spec.target].clone() for spec in loaded.graph_signature.input_specs if spec.target]
    with torch.no_grad():
        TypeCheck(loaded.graph_module).run(*lifted, *(given.clone() for given in inputs))
        return loaded.module()(*inputs)


def forward(self, x):
    hidden = F.relu(self.norm(self.first(x)))
    with torch.no_grad():
        shift = torch.arange(6.0).cos() * self.scale
    return self.second(hidden + shift).flatten()


@pytest.fixture(scope="module")
def net():
    torch.manual_seed(0)
    module = Function.of(
        forward, first=nn.Linear(4, 6), norm=nn.LayerNorm(6), second=nn.Linear(6, 2), scale=torch.ones(6)
    )
    return module, torch.export.export(module, (torch.randn(2, 4),), dynamic_shapes=({0: Dim("batch")},))


@pytest.fixture
def source(net, tmp_path):
    torch.export.save(net[1], tmp_path / "net.pt2", extra_files={"labels.txt": "cat dog"})
    return tmp_path / "net.pt2"


X = torch.randn(5, 4, generator=torch.Generator().manual_seed(1))
SHIFT = torch.arange(6.0).cos()


def normed(net, eps=1e-5):
    return F.layer_norm(net.first(X), [6], eps=eps)


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (
            [{"op": "set-attribute", "node": "layer_norm", "name": "eps", "to": 2}],
            lambda net: net.second(normed(net, 2).relu() + SHIFT).flatten(),
        ),
        (
            [
                {"op": "set-operator", "node": "relu", "to": "aten::gelu"},
                {"op": "set-attribute", "node": "relu", "name": "approximate", "to": "tanh"},
            ],
            lambda net: net.second(F.gelu(normed(net), approximate="tanh") + SHIFT).flatten(),
        ),
        ([{"op": "bypass", "node": "relu"}], lambda net: net.second(normed(net) + SHIFT).flatten()),
        (
            [
                {
                    "op": "insert-node",
                    "operator": "torch.ops.aten.repeat.default",
                    "value": "relu",
                    "attributes": {"repeats": [3, 1]},
                }
            ],
            lambda net: net.second(normed(net).relu().repeat(3, 1) + SHIFT).flatten(),
        ),
        (
            [{"op": "insert-node", "operator": "aten.to.dtype", "output": 0, "attributes": {"dtype": "torch.float16"}}],
            lambda net: net(X).half(),
        ),
        (
            [{"op": "set-weight", "value": "scale", "to": 3}, {"op": "rename", "value": "scale", "to": "gain"}],
            lambda net: net.second(normed(net).relu() + 3 * SHIFT).flatten(),
        ),
        ([{"op": "fold-constants"}, {"op": "remove-dead-nodes"}], lambda net: net(X)),
        ([{"op": "add-output", "value": "relu"}], lambda net: (net(X), normed(net).relu())),
        ([{"op": "extract", "inputs": ["x"], "outputs": ["linear"]}], lambda net: net.first(X)),
        ([{"op": "set-shape", "value": "x", "to": [5, 4]}], lambda net: net(X)),
    ],
    ids=lambda case: case[0]["op"] if isinstance(case, list) else "",
)
@pytest.mark.parametrize("suffix", [".pt2", ".txt"])
def test_an_edit_takes_effect(graphloupe, net, source, edits, expected, suffix):
    target, _ = edit(graphloupe, source, *edits)
    wanted = expected(net[0])
    if suffix == ".pt2":
        torch.testing.assert_close(checked_results(target, X), wanted)
    else:
        programs.save_weights(torch.export.load(target), source.with_suffix(".npz"))
        text, notes = edit(graphloupe, source, *edits, suffix=".txt")
        assert "The text has no weights" in notes
        assert_same(run(graphloupe, text, {"x": X}, "--weights", source.with_suffix(".npz"))[0], wanted)


def test_an_edit_keeps_all_else(graphloupe, net, source):
    target, notes = edit(graphloupe, source, {"op": "set-weight", "value": "second.bias", "to": 0})
    extra = {"labels.txt": ""}
    before, after = torch.export.load(source), torch.export.load(target, extra_files=extra)
    assert (notes, extra) == ("", {"labels.txt": "cat dog"})
    assert str(after) == str(before)
    assert after.call_spec == before.call_spec
    torch.testing.assert_close(after.example_inputs, before.example_inputs)
    torch.testing.assert_close(after.state_dict, {**before.state_dict, "second.bias": torch.zeros(2)})
    for now, then in zip(after.graph.nodes, before.graph.nodes, strict=True):
        for key in ("stack_trace", "nn_module_stack", "torch_fn"):
            assert now.meta.get(key) == then.meta.get(key)


def test_new_inputs_are_taken_by_position(graphloupe, net, source):
    target, notes = edit(graphloupe, source, {"op": "make-input", "value": "scale"})
    assert "by position" in notes
    torch.testing.assert_close(checked_results(target, X, torch.ones(6)), net[0](X))


def test_an_edit_after_which_the_program_fails_is_not_saved(graphloupe, source):
    target, message = edit(graphloupe, source, {"op": "bypass", "node": "linear"}, status=2)
    assert "layer_norm" in message
    assert not target.exists()


def test_an_operator_of_an_extension_survives_an_edit(graphloupe, tmp_path):
    @torch.library.custom_op("graphloupe_test::shifted", mutates_args=())
    def shifted(x: torch.Tensor, by: float, scale: torch.Tensor, *, mode: str) -> list[torch.Tensor]:
        return [(x + by) * scale * len(mode)]

    shifted.register_fake(lambda x, by, scale, mode: [torch.empty_like(x)])
    module = Function.of(lambda self, x: shifted(x.relu(), 2.0, scale=x, mode="abc")[0])
    torch.export.save(torch.export.export(module, (X,)), tmp_path / "net.pt2")
    assert "libtorch has no operator" in graphloupe("run", tmp_path / "net.pt2", status=1).stderr
    target, _ = edit(graphloupe, tmp_path / "net.pt2", {"op": "set-operator", "node": "relu", "to": "aten.sin.default"})
    torch.testing.assert_close(torch.export.load(target).module()(X), (X.sin() + 2) * X * 3)


def test_an_edited_weight_keeps_its_strides(graphloupe, tmp_path):
    module = Function.of(lambda self, x: x + self.turned.t().view(-1), turned=torch.zeros(2, 3).t())
    torch.export.save(torch.export.export(module, (torch.zeros(6),)), tmp_path / "net.pt2")
    target, _ = edit(
        graphloupe, tmp_path / "net.pt2", {"op": "set-weight", "value": "turned", "to": [[1, 2], [3, 4], [5, 6]]}
    )
    assert checked_results(target, torch.zeros(6)).tolist() == [1, 3, 5, 2, 4, 6]


def test_editing_a_tied_weight_says_that_it_unties_it(graphloupe, tmp_path):
    torch.export.save(programs.exported("nested_inputs"), tmp_path / "net.pt2")
    target, notes = edit(graphloupe, tmp_path / "net.pt2", {"op": "set-weight", "value": "head.weight", "to": 0})
    assert "no longer shares its memory" in notes
    state = torch.export.load(target).state_dict
    assert state["head.weight"].count_nonzero() == 0
    torch.testing.assert_close(state["embed.weight"], programs.program("nested_inputs").module.embed.weight)


@pytest.mark.parametrize("name", ["unet", "mixture_of_experts", "branches", "while_loop", "map_and_scan", "mutations"])
def test_random_edits_mean_the_same_to_pytorch(graphloupe, tmp_path, name):
    """Each edit is also made on PyTorch's own graph, in nested graphs too."""
    generator = random.Random(name)
    program, exported = programs.program(name), programs.exported(name, True)
    torch.export.save(exported, tmp_path / "net.pt2")
    reference = torch.export.load(tmp_path / "net.pt2")
    nodes = [node for module in reference.graph_module.modules() for node in module.graph.nodes]
    names = [node.name for node in nodes]
    signature = reference.graph_signature

    def is_candidate(node):
        value = node.meta.get("val")
        is_float = isinstance(value, torch.Tensor) and value.is_floating_point()
        is_used_within = node.users and all(user.op != "output" for user in node.users)
        return node.op == "call_function" and is_float and is_used_within and names.count(node.name) == 1

    candidates = [node for node in nodes if is_candidate(node) and node.name not in signature.buffers_to_mutate]
    edits = []
    for node in generator.sample(candidates, min(3, len(candidates))):
        operator, arguments = generator.choice([("tanh", {}), ("flip", {"dims": [-1] * (node.meta["val"].dim() > 0)})])
        edits.append(
            {"op": "insert-node", "operator": f"aten.{operator}.default", "value": node.name, "attributes": arguments}
        )
        with node.graph.inserting_after(node):
            added = node.graph.call_function(getattr(torch.ops.aten, operator).default, (node,), arguments)
        node.replace_all_uses_with(added, lambda user, added=added: user is not added)
        node.graph.owning_module.recompile()
    target, _ = edit(graphloupe, tmp_path / "net.pt2", *edits)

    expected = pytree.tree_leaves(reference.module()(**program.inputs(OTHER_BATCH)))
    torch.testing.assert_close(
        pytree.tree_leaves(torch.export.load(target).module()(**program.inputs(OTHER_BATCH))), expected
    )
    assert_same(run(graphloupe, target, program.named_inputs(exported, OTHER_BATCH))[0], expected)
