"""Small TorchScript programs from a seed, and PyTorch's verdict on our runs and exports of them."""

import collections
import functools
import math
import random
import re
import subprocess
import textwrap
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
import torch

# Every variable exists from the start, so that any statement fits anywhere.
PROLOGUE = """\
a = x.clone()
b = x * 2
c = x + 1
d = k.clone()
p = [a, x - 1]
q: List[Tensor] = []
table = {"u": b, "v": x + 2}
groups = {"g": [c]}
pair = (a, 1)
sizes = [3, 1, 2]
i = n
f = 0.1"""

# A word in capitals stands for one of its forms. All arithmetic on tensors is exact, so no rounding can flip a branch.
# What is written in place is first copied, since PyTorch leaves the result open where source and target overlap.
GRAMMAR = {
    "T": "a; a; b; b; c; d",
    "L": 'p; p; q; groups["g"]',
    "KEY": '"u"; "v"; "u"; "v"; "w"',
    "INDEX": "0; 0; 1; -1; n % 2; i % 2",
    "AXIS": "0; 0; 1; -1",
    "NUMBER": "2; -1; 3; 0.5; n; i",
    "INT": """n; i + 1; i * 2 - n; T.size(0); T.numel(); len(L); len(sizes); sizes[INDEX]; sum(sizes); pair[1]
        int(FLOAT); math.ceil(FLOAT); math.floor(FLOAT); (i - 3) // 2; max(i, 1); T.dim(); len(table)""",
    "FLOAT": """f + 0.1; f * n; x.size(0) * 0.6; (n + 22) * 0.6; i / 3; f * 10; f % 0.3; f // 0.1; min(f, 0.3); -f
        math.sqrt(n + 1); float(i) / 10; abs(f - n); round(f * 5); f ** 2; math.log(n + 1, 2)""",
    "CONDITION": """n > 1; n == 0; n % 2 == 1; i > 2; bool(T.sum() > 0); x.size(0) > 1; len(L) > 1; f > 0.3; T is T
        n in sizes; KEY in table; T.dim() == 2; n > 0 and i < 3; not bool(T.max() < 2)""",
    "HELD": "T; T; T; T; T; L[INDEX]; table[KEY]; pair[0]",
    "VIEW": """HELD[INDEX]; HELD[:, INDEX]; HELD[1:]; HELD[:n]; HELD[..., ::2]; HELD.t(); HELD.transpose(0, -1)
        HELD.view(-1); HELD.reshape(-1); VIEW.reshape(-1); VIEW.reshape(2, -1); VIEW.contiguous(); VIEW.flatten()
        HELD.unsqueeze(AXIS); HELD.squeeze(0); HELD.detach(); HELD.float(); HELD.chunk(2, AXIS)[0]; VIEW[1:]
        HELD.unbind(0)[INDEX]; HELD.unsqueeze(0).expand([2] + T.size()); HELD.narrow(0, 0, 1); HELD.diagonal()""",
    "FRESH": """HELD.clone(); VIEW.clone(); HELD * NUMBER; VIEW + NUMBER; HELD + HELD; HELD - VIEW; -HELD; HELD.abs()
        HELD.sum(AXIS); HELD.sum(); torch.cat([HELD, HELD]); torch.cat(L); torch.stack(L); HELD.double()
        (HELD > 0).long(); (HELD > 0).int(); torch.zeros_like(HELD); torch.tensor(0); torch.tensor(sizes)
        torch.where(T > 0, HELD, HELD); T[T > 100]; HELD[:0].clone(); torch.full([2], INT); torch.relu(HELD)""",
    "TENSOR": "HELD; VIEW; VIEW; FRESH; FRESH",
    "TARGET": "HELD; HELD; VIEW",
    "WRITE": """TARGET.add_(NUMBER); TARGET.mul_(NUMBER); TARGET.neg_(); TARGET.zero_(); TARGET.relu_()
        TARGET.fill_(NUMBER); TARGET.add_((TENSOR).clone()); TARGET.copy_((TENSOR).clone()); T += NUMBER
        T[INDEX] = (TENSOR).clone(); T[:, 1:] = NUMBER; T[x > 0] = NUMBER; x.add_(1)""",
    "RESHAPE": "HELD.unsqueeze_(AXIS); HELD.t_(); HELD.squeeze_(0); HELD.transpose_(0, -1)",
    "CONTAINER": """L.append(TENSOR); L.append(TENSOR); L[INDEX] = TENSOR; q = L; p = L + [TENSOR]; q = L[:]; q = L[1:]
        q = list(L); p = L.copy(); q += [TENSOR]; L.extend([T, T]); L.insert(INDEX, TENSOR); T = L.pop(); L.reverse()
        L.clear(); del L[INDEX]; q = [HELD] * 2; q = list(HELD.split(2)); table[KEY] = TENSOR; q = table.values()
        table = table.copy(); T = table.get(KEY, T); T = table.setdefault(KEY, T); table.update({KEY: T})
        groups["g"] = L; pair = (TENSOR, INT); T, i = pair""",
    "NUMBERS": """i = INT; i += 1; f = FLOAT; f = FLOAT; sizes.append(INT); sizes.sort(); sizes.reverse()
        sizes[INDEX] = INT; i = sizes.pop(); sizes = sizes[1:] + [i]; sizes = sorted(sizes); sizes = T.size()""",
    "STATEMENT": """T = TENSOR; T = TENSOR; T = TENSOR; WRITE; WRITE; WRITE; WRITE; CONTAINER; CONTAINER; NUMBERS
        NUMBERS; T, T = T, T; T = TENSOR if CONDITION else TENSOR; T = TENSOR; WRITE; CONTAINER; RESHAPE""",
    "LOOP": """for _ in range(n):; for _ in range(n):; for _ in range(2):; for _ in range(x.size(0)):
        for i in range(n):; for T in list(L):""",
}
FORMS = {word: [form.strip() for form in re.split(r"[;\n]", forms)] for word, forms in GRAMMAR.items()}
WORD = re.compile(rf"\b({'|'.join(FORMS)})\b")
NAMES = {"torch": torch, "math": math, "List": list}


def sample(rows, columns, n, nan=False):
    generator = torch.Generator().manual_seed(rows * 100 + columns * 10 + n)
    x = torch.randint(-8, 9, (rows, columns), generator=generator) / 2
    if nan:
        x[-1, 1] = math.nan
    return {"x": x, "k": torch.randint(-3, 4, (rows, columns), generator=generator), "n": n}


# Every program takes the first three, whose sizes an export may fix. It is judged on those others that PyTorch takes.
SAMPLES = [sample(3, 4, 2), sample(3, 4, 0), sample(3, 4, 3, nan=True)]
SAMPLES += [sample(2, 2, 1), sample(1, 4, 2), sample(4, 1, 3), sample(0, 4, 1)]


def copies(inputs):
    return [value.clone() if isinstance(value, torch.Tensor) else value for value in inputs.values()]


def expanded(rng, text):
    return WORD.sub(lambda word: expanded(rng, rng.choice(FORMS[word[0]])), text)


def source_of(name, lines):
    return (
        f"def {name}(x: Tensor, k: Tensor, n: int):\n" + textwrap.indent("\n".join([PROLOGUE, *lines]), "    ") + "\n"
    )


def python_takes(lines):
    scope = {**NAMES, "Tensor": torch.Tensor}
    # TorchScript's `size()` and `values()` give lists.
    text = re.sub(r"(\w+\.size\(\)|table\.values\(\))", r"list(\1)", source_of("f", lines))
    exec(text, scope)
    try:
        for inputs in SAMPLES[:3]:
            scope["f"](*copies(inputs))
    except (RuntimeError, IndexError, KeyError, ValueError, TypeError, OverflowError):
        return False
    return True


def add_statements(rng, lines, count, depth):
    """Each statement is kept if Python can still run the program."""
    indent = "    " * depth

    def keeps(text):
        is_kept = python_takes([*lines, indent + text, *([indent + "    pass"] if text.endswith(":") else [])])
        if is_kept:
            lines.append(indent + text)
        return is_kept

    def add_block(header):
        while not keeps(expanded(rng, header)):
            pass
        add_statements(rng, lines, rng.randint(1, 3), depth + 1)

    for _ in range(count):
        draw = rng.random() * (1 + depth) if depth < 2 else 1
        if draw < 0.17:
            add_block("if CONDITION:")
            if rng.random() < 0.5:
                add_block("else:")
        elif draw < 0.34:
            add_block("LOOP")
            if rng.random() < 0.2:
                keeps(expanded(rng, "    if CONDITION: break"))
        else:
            while not keeps(expanded(rng, "STATEMENT")):
                pass


def result_lines(rng):
    """Tensors are given flat and with their sizes, so that the rank of every output is plain."""
    tensors = rng.sample(["a", "b", "c", "d", 'table["u"]', "pair[0]"], 3)
    results = [part for t in tensors for part in (f"{t}.reshape(-1)", f"torch.tensor({t}.size() + [0])")]
    results += ["torch.tensor(sizes + [i])", "torch.full([1], f, dtype=torch.float64)"]
    if rng.random() < 0.5:
        results.append(expanded(rng, "torch.cat([t.double().reshape(-1) for t in L] + [x.double().reshape(-1)])"))
    return [f"return {', '.join(results)}"]


@dataclass
class Program:
    seed: int
    source: str
    function: torch.jit.ScriptFunction
    # By the index of each sample that PyTorch takes.
    expected: dict

    @property
    def has_fixed_sizes(self):
        return self.seed % 2 == 1

    def dump(self):
        graph = self.function.inlined_graph.copy()
        for value, name in zip(graph.inputs(), SAMPLES[0], strict=True):
            value.setDebugName(name)
        sizes = "3, 4" if self.has_fixed_sizes else "*, *"
        text = str(graph).replace("%x : Tensor", f"%x : Float({sizes})", 1)
        return text.replace("%k : Tensor", f"%k : Long({sizes})", 1)


def compiled(source):
    unit = torch.jit.CompilationUnit()
    unit.define(source, {"torch": torch, "math": math}.get)
    return unit


@functools.cache
def program(seed):
    rng = random.Random(seed)
    while True:
        lines = []
        add_statements(rng, lines, rng.randint(3, 7), 0)
        source = source_of(f"f{seed}", lines + result_lines(rng))
        try:
            function = getattr(compiled(source), f"f{seed}")
        except RuntimeError:  # TorchScript is stricter about types than Python.
            continue
        expected = {}
        for index, inputs in enumerate(SAMPLES):
            try:
                with torch.jit.optimized_execution(False):
                    expected[index] = [result.numpy() for result in function(*copies(inputs))]
            except (RuntimeError, IndexError, torch.jit.Error):
                continue
        if 0 in expected:
            return Program(seed, source, function, expected)


def difference(actual, expected):
    for index, (got, want) in enumerate(zip(actual, expected, strict=True)):
        is_alike = (got.dtype, got.shape) == (want.dtype, want.shape)
        if not is_alike or not np.allclose(got, want, rtol=1e-12, atol=0, equal_nan=True):
            return f"result {index} is {got.dtype} {got.tolist()}, not {want.dtype} {want.tolist()}"
    return None


def judge_export(graphloupe, folder, case):
    """Gives "right", "refused" or "wrong", and the reason. A file that ONNX or its runtime rejects is wrong."""
    source, target = folder / "program.txt", folder / "program.onnx"
    source.write_text(case.dump())
    done = subprocess.run([graphloupe, "convert", source, "-o", target, "--no-verify"], capture_output=True, text=True)
    if done.returncode != 0:
        is_placed = done.returncode == 1 and re.search(r"cannot export (node|the output) '", done.stderr)
        return "refused" if is_placed else "wrong", done.stderr.strip()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        onnx.checker.check_model(target, full_check=True)
        session = onnxruntime.InferenceSession(target, options)
        for index, expected in case.expected.items():
            if index < 3 or not case.has_fixed_sizes:
                feed = {each.name: np.asarray(SAMPLES[index][each.name]) for each in session.get_inputs()}
                if why := difference(session.run(None, feed), expected):
                    return "wrong", f"on sample {index}, {why}"
    except Exception as error:  # ONNX Runtime's exceptions have no common base of their own.
        return "wrong", str(error)
    return "right", ""


def wrong_runs(graphloupe, folder, cases):
    """The reason for each seed whose run differs. One graph holds all the programs, each with all its samples."""
    calls = [(case, index) for case in cases for index in case.expected]
    parameters = ", ".join(f"x{index}: Tensor, k{index}: Tensor" for index in range(len(SAMPLES)))
    results = ", ".join(f"f{c.seed}(x{i}.clone(), k{i}.clone(), {SAMPLES[i]['n']})" for c, i in calls)
    unit = compiled("".join(case.source for case in cases) + f"def forward({parameters}):\n    return ({results},)\n")
    graph = unit.forward.inlined_graph.copy()
    for value, name in zip(graph.inputs(), re.findall(r"\w\d+", parameters), strict=True):
        value.setDebugName(name)
    (folder / "programs.txt").write_text(str(graph))
    np.savez(folder / "in.npz", **{f"{n}{i}": inputs[n] for i, inputs in enumerate(SAMPLES) for n in "xk"})
    command = ["run", folder / "programs.txt", "--inputs", folder / "in.npz", "--save", folder / "out.npz"]
    done = subprocess.run([graphloupe, *command], capture_output=True, text=True)
    if done.returncode != 0:
        return {case.seed: done.stderr.strip() for case in cases}
    arrays = collections.deque(np.load(folder / "out.npz").values())
    verdicts = [(c.seed, difference([arrays.popleft() for _ in c.expected[i]], c.expected[i])) for c, i in calls]
    return {seed: why for seed, why in verdicts if why}
