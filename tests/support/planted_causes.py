"""Random graphs, and commands that fail on some of their nodes."""

import shlex

from support.saved_models import parse


def random_graph(random, count):
    """Nodes `<0>`, `<1>` and so on, with branches, skips and weights."""
    statements = []
    for n in range(count):
        a, b = (f"v{n - back}" if back <= n else "x" for back in (random.integers(1, 3), random.integers(1, 30)))
        call = random.choice([f"Tanh({a})", f"Sin({a})", f"Mean({a}, {b})", f"Max({a}, {b})", f"Add({a}, w)"])
        statements.append(f"v{n} = {call}")
    body = " ".join(statements)
    model = parse(f"g (float[2, 4] x) => (float[2, 4] v{count - 1}) <float[4] w = {{1, 0, -1, 2}}> {{ {body} }}")
    for n, node in enumerate(model.graph.node):
        node.name = f"<{n}>"
    return model


def command(script):
    """The script gets the candidate as $0, and each call leaves a line in `calls`."""
    return ["--check", shlex.join(["sh", "-c", f"echo >> calls; {script}", "{}"])]


def has(*nodes):
    return " && ".join(f"grep -qaF '{node}' \"$0\"" for node in nodes)
