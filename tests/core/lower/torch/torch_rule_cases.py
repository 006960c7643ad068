"""What the export's Torch rules are tested on: TorchScript expressions over the inputs below, by group.

An expression that gives several tensors is followed by how many.
"""

import torch

torch.manual_seed(0)

INPUTS = {
    "x": torch.randn(2, 3, 4),
    "y": torch.randn(3, 4),
    "u": torch.rand(3, 4) * 0.8 + 0.1,
    "v": torch.rand(4) + 0.5,
    "c": torch.rand(3) + 0.5,
    "i": torch.tensor([[2, -7, 5, 0], [9, 4, -3, 1], [-1, 6, 8, -5]]),
    "j": torch.tensor([[2, 0, 1, 0], [1, 1, 0, 2]]),
    "m": torch.tensor([[True, False, True, True], [False, False, True, False], [True, True, False, True]]),
    "image": torch.randn(2, 4, 7, 6),
    "volume": torch.randn(1, 4, 3, 4, 5),
    "w": torch.randn(4, 2, 3, 3),
    # Known to the export only as inputs of the graph.
    "zero": 0,
    "one": 1,
    "two": 2,
    "back": -1,
    "half": 0.5,
    "yes": True,
}

CASES = {
    "arithmetic": """
        x + y; torch.add(x, y, alpha=two); i + half; i + m; m + m; x - 2; torch.rsub(i, 3, alpha=2); x * i; m * half
        i / 2; torch.true_divide(x, u); torch.div(i, -3, rounding_mode="floor"); torch.div(i, 3, rounding_mode="trunc")
        torch.div(x, half, rounding_mode="trunc"); torch.floor_divide(x, u); i // two; i % -4; x % u; torch.fmod(i, 4)
        torch.fmod(x, half); u ** x; i ** 2; 2 ** y; x ** two; torch.minimum(x, y); torch.maximum(i, y)
        torch.addcmul(x, y, u, value=half); torch.lerp(x, y, u); x.double() + y; i.int() + i[0, 0]; y + y[0, 0].double()
        x == x[0]; i != 2; x < y; i > half; i <= two; m >= m[0]; torch.isclose(y, y + u * 1e-5, 1e-6, 5e-6)
        torch.isclose(y.log(), y.log(), equal_nan=yes); m & m[0]; i | 6; m ^ m[1]; ~m; ~i; torch.bitwise_and(i, 3)
        torch.bitwise_or(m, m[2]); torch.bitwise_xor(i, i[0]); torch.logical_and(i, y); torch.logical_or(m, i)
        torch.logical_xor(m, m[0]); torch.logical_not(i); torch.where(m, x, i); torch.where(m, m[0], m[1])
        x.masked_fill(m, half); i.masked_fill(m, 7); x.clamp(-half, half); i.clamp(max=half); x.clamp(min=y)
        x.clip(0, 1); i.clamp_min(1); x.clamp_max(0.1); F.hardtanh(x, -0.2, 0.3); torch.ops.aten.relu6(x * 9)
        (i.half() / 1024 * 131072).float(); (i.half() * 1024 / 131072).float()
    """,
    "numbers": """
        x + (7 // -2 + 7 % -2 + 1 / 4 + 2 ** -1); x * (two // -3) + (back % 3); x + min(one, two) * max(half, 0.25)
        x + max([one, 5, two]); x + float(one > two or not yes); x + int(half * -5); x + abs(back) + abs(-2.5) - -half
        x * math.sqrt(2.0) * math.sqrt(half); x + math.floor(half * 5) + math.ceil(-1.5)
        x + float(y[0, 0]) + int(i[0, 1]); x + bool(i[0, 3]); x + y[1, 1].item()
        x + x.dim() + x.numel() + x.size(back) + len(x) + x.shape[1]
        x + float(x.size() == [2, 3, 4]) + float(x.size() != y.size()); x + float(two in [1, 2])
        x + x.is_floating_point(); x.new_ones(x.size()[1:] + [two] * 2); x.new_ones(x.size()[::-1]); x + [1, 5, 9][two]
        [y, u][one]; (y, u)[1]; {"a": y, "b": u}["b"]; torch.zeros(x.size()[one:]); torch._shape_as_tensor(x)
    """,
    "functions": """
        x.sin(); x.cos(); u.tan(); u.asin(); u.acos(); x.atan(); x.sinh(); x.cosh(); i.tanh(); x.asinh()
        (u + 1).acosh(); u.atanh(); x.erf(); i.reciprocal(); u.sqrt(); x.exp(); u.log(); u.rsqrt(); u.log2(); u.log10()
        u.log1p(); (u * 1e-9).log1p() * 1e9; (u * 1e-9).expm1() * 1e9; x.expm1(); y.log().isnan(); (1 / i).isinf()
        (1 / i).isfinite(); x.floor(); x.ceil(); i.floor(); (i / 2).round(); torch.round(x, decimals=1); x.abs(); -i
        x.sign(); x.square(); x.relu(); i.relu(); x.sigmoid(); F.hardswish(x * 4); F.mish(x); F.selu(x); F.silu(x)
        F.hardsigmoid(x * 4); F.logsigmoid(x); F.gelu(x); F.gelu(x, approximate="tanh"); torch.threshold(x, 0.1, 9.0)
        F.leaky_relu(x, 0.2); F.leaky_relu(x, half); F.elu(x, 0.7); F.elu(x, half); F.softplus(x, 2.0, 1.0)
        F.prelu(x, c); F.glu(x, back); x.softmax(1); x.softmax(one); x.log_softmax(-1); x.log_softmax(zero)
        torch._softmax(x, 0, False); torch._log_softmax(x, 0, False)
    """,
    "creation": """
        torch.zeros(two, 3); torch.ones([2], dtype=torch.int32); torch.full([two], half); torch.full([2], 3)
        torch.zeros_like(i); torch.ones_like(x, dtype=torch.bool); torch.full_like(i, 2.5); x.new_zeros([two])
        i.new_ones([2]); x.new_full([one], 4); torch.empty([two]).zero_(); torch.empty_like(y).fill_(half)
        x.new_empty([4]).copy_(i[0]); torch.empty_strided([3, 4], [4, 1]).copy_(v); torch.arange(two)
        torch.arange(1, 9, two); torch.arange(0.0, 2.0, half); torch.arange(1, 4, dtype=torch.float64)
        torch.linspace(half, 2, 4); torch.eye(two); torch.eye(2, 3, dtype=torch.int64); x.to(torch.int32); i.to(x)
        i.to("cpu", torch.float64); x.to(x.device); x.to(i.dtype); x.type_as(m); torch.tensor([[one, 2], [3, two]])
        torch.tensor(half); torch.as_tensor([1.5]); torch.scalar_tensor(two); x.clone().detach().contiguous().cpu().data
        torch.ops.aten.alias(x); torch.ops.aten._to_copy(i, dtype=torch.float32); F.dropout(x, 0.5, False)
        F.dropout(x, half, not yes); torch.rand([two]) < 1; torch.rand_like(x) >= 0; torch.randn([3]).isfinite()
        torch.randn_like(x).isfinite()
    """,
    "shapes": """
        x.view(-1, two); x.reshape(x.size(0), -1); torch.ops.aten._unsafe_view(x, [24]); x[0].view_as(y)
        y.t().reshape_as(y); x.flatten(); x.flatten(1); x.flatten(0, 1); x.flatten(one, two); x.unflatten(2, [two, -1])
        x[:1].squeeze(); x[:1].squeeze(0); x.squeeze(1); x[:, :1].squeeze(one); x[:1, :, :1].squeeze([0, 1, -1])
        x.unsqueeze(-1); x.unsqueeze(one); x.permute(2, 0, -2); x.permute(two, zero, one); x.permute(one, back, 0)
        x.swapaxes(0, 1); x.mT; y.T; F.pixel_shuffle(image, 2); y.expand(two, -1, 4); v.expand(3, back); v.expand_as(x)
        v.broadcast_to([2, 4]); torch.broadcast_tensors(v, x)[0]; y.repeat(two, 1, 2); torch.cat([y, i], 1)
        torch.cat([y, u], back); torch.cat([x[:, :1], x], one); torch.concat([y, u]); torch.stack([y, u], -1)
        torch.stack([y, u], one); x.split(3, 2) #2; x.split(two, back) #2; x.split([1, two], 1) #2; x.split(2, 1)[1]
        x.split_with_sizes([3, 1], back) #2; x.chunk(2, 1) #2; x.chunk(two, two) #2; x.unbind(1) #3; x.unbind(zero) #2
        torch.stack(x.unbind(2)); x.unsafe_chunk(2) #2; x.unsafe_split(1) #2; F.pad(x, [1, two, 0, -1], value=half)
        F.pad(x, [2, 1], "reflect"); F.pad(image, [1, 0, 2, 1], "replicate"); F.pad(x, [1, 2], "circular")
        torch.constant_pad_nd(i, [1, 1], 3); torch.ops.aten.reflection_pad1d(x, [1, 1])
        torch.ops.aten.reflection_pad2d(image, [1, 0, 0, 2]); torch.ops.aten.replication_pad1d(x, [0, 3])
        torch.ops.aten.replication_pad2d(image, [1, 0, 0, 2]); x.sum_to_size([3, one]); y.sum_to_size([3, 4])
    """,
    "transposes": """
        x.transpose(0, 2); x.transpose(-1, -3); x.transpose(1, 1); x.transpose(2, -1); x.transpose(zero, two)
        x.transpose(back, one); x.transpose(two, back); x.transpose(one, 0); volume.transpose(one, -2)
        v.transpose(zero, back); x.view(x.size()[zero:]).transpose(0, -1); x.view(x.size()[zero:]).transpose(two, one)
        x[:, :0].transpose(zero, one)
    """,
    "indexing": """
        x[1]; x[:, -1]; x.select(one, back); x[:, 1:, ::2]; x[one:, :back]; x.narrow(2, -3, two); x.narrow(one, 1, 1)
        y[j]; x[:, j, j - 3]; x[j[0] // 2, :, j[1]]; x[:, m]; y[m[:, 0]]; x.index_select(2, j[0])
        x.index_select(one, j[1]); F.embedding(j, y); y.gather(0, j); y.gather(one, j); y.scatter(0, j[:1], u)
        y.scatter(one, j[:, :2] * 0, half); y.scatter_add(0, j, u); y.index_put([j[0], j[1]], v, True)
        y.index_put([m], v[0]); y.slice_scatter(u[:, :2], 1, 1, 4, 2); y.select_scatter(c, 1, back); m.nonzero()
        x.roll([1, -two], [0, 2]); y.roll(5); x.flip([0, back]); y.repeat_interleave(two, 1); y.repeat_interleave(2)
        x.triu(one); i.tril(-1)
    """,
    "reductions": """
        x.sum(); m.sum(); x.sum([0, -1], True); x.sum(one); i.sum(dtype=torch.float32); x.sum(back, yes); x.mean()
        x.mean([one, 2]); u.prod(); i.prod(1); x.amax([0, 1]); i.amin(back, True); x.max(); x.min(y); x.max(1) #2
        x.min(one, True) #2; x.argmax(); i.argmin(0); x.argmax(back); m.all(); m.any(0); i.all(one, True)
        x.logsumexp(one); torch.ops.aten.norm(x, 2, [back], True); torch.linalg.vector_norm(x, 1)
        torch.linalg.vector_norm(x, 3, [1]); torch.linalg.vector_norm(x, half)
        torch.linalg.vector_norm(x, -math.inf, [0]); torch.linalg.vector_norm(i * 1.0, zero); x.cumsum(one); m.cumsum(0)
        x.var(); x.var(False); x.var([1], True, True); x.std([back], correction=two)
        torch.var_mean(x, [0, 1], correction=0) #2; x.topk(two) #2; x.topk(1, one, not yes) #2; x.sort(1, True) #2
        x.sort(stable=True, dim=zero) #2; x.argsort()
    """,
    "layers": """
        F.linear(y, u, c); F.linear(x, u); x @ v; y.mm(u.t()); x.bmm(x.mT); y.mv(v); v.dot(v); torch.outer(v, c)
        torch.addmm(c, y, u.t(), beta=half, alpha=2); torch.baddbmm(c, x, x.mT); torch.einsum("abc, dc -> abd", [x, y])
        F.batch_norm(x, c, c, c, c); F.batch_norm(x, c, c, eps=half); F.batch_norm(x, None, None, c, None, True)
        F.instance_norm(image, weight=v, bias=v)
        torch.ops.aten._native_batch_norm_legit_no_training(x, c, c, c, c, 0.1, 0.01)[0]; F.layer_norm(x, [4], v, v)
        F.layer_norm(x, [3, 4]); F.layer_norm(x, [4], v, None, half); torch.native_layer_norm(x, [4], v, v, 1e-3) #3
        F.group_norm(image, two, v, v); torch.rms_norm(x, [4], v)
    """,
    "windows": """
        F.conv2d(image, w, v, [2, 1], [1, 0], [1, 2], 2)
        F.conv2d(image[0], w[:, :, :2].contiguous().view(4, 2, 2, 3), None, 1, "same", 1, 2)
        F.conv1d(image[:, :2, 0], w[:, :, 0]); F.conv3d(volume, w.unsqueeze(2), groups=2)
        F.conv_transpose2d(image, w, v, 2, 1, 1, 2); F.conv_transpose1d(image[:, :, 0], w[:, :, 0], None, 2)
        F.conv_transpose3d(volume, w.unsqueeze(2)); torch.convolution(image, w, None, [1], [0], [1], False, [0, 0], 2)
        torch._convolution(image, w, None, [2, 2], [0, 0], [1, 1], True, [1, 0], 1, False, False, True, True)
        torch._convolution_mode(image, w, v, [1, 1], "valid", [1, 1], 2); F.max_pool2d(image, 3, 2, 1)
        F.max_pool2d(image, 2, ceil_mode=True); F.max_pool2d(image, 2, 2, 1, ceil_mode=True)
        F.max_pool1d(y, 2, 1, 0, 2); F.max_pool3d(volume, 2); F.max_pool1d_with_indices(x, 2) #2
        F.max_pool2d_with_indices(image, 3, 2) #2; F.max_pool3d_with_indices(volume, 2) #2; F.avg_pool1d(x, 2)
        F.avg_pool2d(image, 3, 2, 1); F.avg_pool2d(image, 3, 2, 1, True, False); F.avg_pool2d(image, 3, 2, 1, True)
        F.avg_pool3d(volume, 2); F.adaptive_avg_pool2d(image, [1, 1]); F.adaptive_avg_pool2d(image, [3, 4])
        F.adaptive_avg_pool2d(image[0], [two, 9]); F.adaptive_avg_pool1d(x, 3)
        F.adaptive_avg_pool3d(volume[0], [1, 1, 1]); torch._adaptive_avg_pool2d(image, [7, 2])
    """,
}

# Whole functions, each with the values of `n` to run it on.
PROGRAMS = {
    "branches": (
        """
        if n > 1:
            y, k = x * 2, 3
        elif bool(x.sum() > n * 100 - 50):
            y, k = x.t().sum(0, True).t() + x, n
        else:
            y, k = x, 7
        return y + k
        """,
        [0, 1, 2],
    ),
    "counted loop": (
        """
        total = 0.0
        for step in range(n, 9, 2):
            x = torch.cat([x, x[:1] * step])
            total += step / 2
        return x + total
        """,
        [0, 5, 11],
    ),
    "loop with early exits": (
        """
        while bool(x.abs().max() < 100):
            x = x * 3
            n -= 1
            if n == 2:
                continue
            if n < 0:
                break
            x = x + 1
        return x
        """,
        [0, 3, 50],
    ),
    "return from a loop": (
        """
        for step in range(5):
            if step == n:
                return x * step
        return -x
        """,
        [2, 9],
    ),
    "list built at run time": (
        """
        rows: List[Tensor] = []
        sizes: List[int] = []
        for step in range(n):
            rows.append(x[step % 3] * step)
            sizes.append(step)
        if n > 2:
            rows.append(x[0])
        rows[0] = rows[-1] + len(rows)
        sizes[0] = 5
        return torch.stack(rows) + torch.tensor(sizes).sum()
        """,
        [1, 4],
    ),
    "containers known at export time": (
        """
        parts = [x, x * 2]
        parts.extend([x + n])
        named = {"first": parts[0]}
        for index in range(len(parts)):
            parts[index] = parts[index] + index
        named["last"] = parts[-1]
        maybe: Optional[Tensor] = None
        if "last" in named:
            maybe = named["last"]
        assert maybe is not None, "no last"
        first, second = (maybe, named["first"])
        return torch.cat(list(parts)) * first.sum() * second.sum()
        """,
        [3],
    ),
    "in place through views": (
        """
        y = x.clone()
        row = y[1]
        copy = y.t().contiguous()
        held = [y, x]
        y.mul_(2)
        row += n
        y[:, ::2] = x[:, :2]
        y.view(-1)[n:].neg_()
        left, right = y.chunk(2, 1)
        right.sub_(1)
        y[x > 0] = 5.0
        copy.add_(100)
        return torch.cat([torch.cat(held), row.unsqueeze(0), copy.t(), torch.cat([left, right], 1)])
        """,
        [0, 2],
    ),
    "in place in branches and loops": (
        """
        y = torch.zeros_like(x)
        for step in range(n):
            y[step] = x[step] * step
            if step == 1:
                y.add_(1)
        return y
        """,
        [0, 1, 3],
    ),
    "aliases of what branches and loops change in place": (
        """
        y = x.clone()
        row, whole = y[1], y
        for step in range(n):
            y += step
            if step == 1:
                y *= 2
        if n > 2:
            y.neg_()
            z = y
        else:
            z = y
        z[0] = 7.0
        return torch.cat([whole, row.unsqueeze(0), z])
        """,
        [0, 2, 3],
    ),
    "dictionaries": (
        """
        named: Dict[str, Tensor] = dict()
        for key, value in {"a": x, "b": x * n}.items():
            named[key + "2"] = value * 2
        return torch.cat(dict(named).values()) + named[named.keys()[1]].sum()
        """,
        [3],
    ),
    "what was taken from a container outlives its changes": (
        """
        rows, sizes, named = [x], [4, 3], {"a": x + 1}
        last, turned, value = rows[-1], x.reshape(sizes), named["a"]
        rows.append(x * 2)
        first = rows[0]
        rows[0] = x * 3
        sizes.append(1)
        newest = rows[-1]
        y = x.clone()
        row = y[0]
        y.t_()
        for step in range(n):
            before = rows[-1]
            rows.append(before * 5)
            newest = newest + before
        if n > 1:
            named["a"] = x * 7
        return torch.cat([last, turned.t(), value, first, newest, row.unsqueeze(0), rows[-1], named["a"]])
        """,
        [0, 2],
    ),
    "lists hold the very tensors that they are given": (
        """
        a, b, c = x + 1, x + 2, x + 3
        held: List[Tensor] = []
        held.append(a)
        held += [b, x]
        held[-1] = c
        a.relu_()
        b.mul_(n)
        held[2].neg_()
        if n > 1:
            a.add_(1)
        return torch.cat([torch.cat(held), c])
        """,
        [0, 2],
    ),
    "copies and views by other names": (
        """
        y = x.clone()
        y.to(torch.float32, copy=True).add_(100)
        left, right = y.unsafe_chunk(2, 1)
        right.add_(n)
        F.dropout(y.view(-1), 0.5, False, True).mul_(2)
        return y
        """,
        [3],
    ),
    "keys that are put together": (
        """
        named = {"first": x}
        for step in range(2):
            named[str(step)] = x * n + step
        named["{}.{}".format("a", 1)] = x + 1
        named["{}.{}".format("a", 2)] = x + 2
        return torch.cat(named.values()) + named["a.1"].sum()
        """,
        [3],
    ),
    "checks of the inputs": (
        """
        if n < 0:
            raise ValueError("n is {}".format(n))
        print(n)
        return x * n
        """,
        [2],
    ),
}
