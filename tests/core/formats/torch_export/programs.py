"""Small models of many architectures, to be exported with torch.export and held against their own eager runs."""

import copy
import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch._higher_order_ops.map import map as map_slices
from torch._higher_order_ops.scan import scan
from torch.utils import _pytree as pytree

EXPORTED_BATCH, OTHER_BATCH = 2, 3


@dataclass
class Program:
    module: nn.Module
    arguments: Callable
    """From a batch size to the keyword arguments of `forward`."""

    def inputs(self, batch):
        torch.manual_seed(batch)
        return self.arguments(batch)

    def eager(self, batch):
        """The outputs of a fresh copy, since a run may change buffers."""
        with torch.no_grad():
            return pytree.tree_leaves(copy.deepcopy(self.module)(**self.inputs(batch)))

    def export(self):
        """Every axis that changes with the batch size is dynamic."""
        given, other = self.inputs(EXPORTED_BATCH), self.inputs(OTHER_BATCH)
        shapes = torch.export.ShapesCollection()
        for first, second in zip(pytree.tree_leaves(given), pytree.tree_leaves(other), strict=True):
            if isinstance(first, torch.Tensor):
                axes = [axis for axis in range(first.dim()) if first.shape[axis] != second.shape[axis]]
                shapes[first] = dict.fromkeys(axes, torch.export.Dim.DYNAMIC)
        with warnings.catch_warnings(action="ignore"):
            return torch.export.export(copy.deepcopy(self.module), (), given, dynamic_shapes=shapes)

    def named_inputs(self, exported, batch):
        """The tensors, by the names of the graph's inputs."""
        specs = [spec for spec in exported.graph_signature.input_specs if spec.kind.name == "USER_INPUT"]
        given = zip(specs, pytree.tree_leaves(self.inputs(batch)), strict=True)
        return {spec.arg.name: value for spec, value in given if isinstance(value, torch.Tensor)}


BUILDERS = {}


def architecture(build):
    BUILDERS[build.__name__] = build
    return build


@functools.cache
def program(name):
    torch.manual_seed(0)
    return BUILDERS[name]()


@functools.cache
def exported(name, decomposed=False):
    return exported(name).run_decompositions() if decomposed else program(name).export()


def save_weights(exported, path):
    """What a printed program leaves out."""
    tensors = {**exported.state_dict, **exported.constants}
    np.savez(path, **{name: tensor.detach().numpy() for name, tensor in tensors.items()})


class Function(nn.Module):
    """`forward(self, **inputs)` as a module with these submodules and buffers."""

    @staticmethod
    def of(forward, **parts):
        module = type("Net", (Function,), {"forward": forward})()
        for name, part in parts.items():
            is_buffer = isinstance(part, torch.Tensor) and not isinstance(part, nn.Parameter)
            module.register_buffer(name, part) if is_buffer else setattr(module, name, part)
        return module.eval()


def with_trained_norms(module):
    """Fresh statistics of 0 and 1 would hide a mix-up of them."""
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.1)
            layer.running_var.uniform_(0.5, 1.5)
    return module.eval()


def on_images(network, size=32):
    wrapper = Function.of(lambda self, x: self.net(x), net=with_trained_norms(network))
    return Program(wrapper, lambda batch: {"x": torch.randn(batch, 3, size, size)})


def on_vectors(forward, width=4, **parts):
    return Program(Function.of(forward, **parts), lambda batch: {"x": torch.randn(batch, width)})


def transformer(kind, config, **sizes):
    import transformers

    return getattr(transformers, kind)(getattr(transformers, config)(**sizes)).eval()


def tokens(batch, length):
    return torch.randint(3, 50, (batch, length))


def padding_mask(batch, length):
    return (torch.arange(length) < length - torch.arange(batch)[:, None]).long()


ENCODER = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 24}
SEQUENCE_TO_SEQUENCE = {
    "vocab_size": 50,
    "d_model": 16,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 24,
}


def on_pixels(network, size):
    wrapper = Function.of(lambda self, x: self.net(x).last_hidden_state, net=with_trained_norms(network))
    return Program(wrapper, lambda batch: {"x": torch.randn(batch, 3, size, size)})


@architecture
def resnet():
    sizes = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}
    return on_pixels(transformer("ResNetModel", "ResNetConfig", **sizes), 32)


@architecture
def mobilenet():
    from torchvision.models.mobilenetv3 import InvertedResidualConfig, MobileNetV3

    blocks = [(8, 3, 16, 8, True, "RE", 1), (8, 5, 24, 16, True, "HS", 2)]
    return on_images(MobileNetV3([InvertedResidualConfig(*block, 1, 1.0) for block in blocks], 16, num_classes=5))


@architecture
def efficientnet():
    from torchvision.models.efficientnet import EfficientNet, MBConvConfig

    return on_images(
        EfficientNet([MBConvConfig(2, 3, 1, 8, 8, 1), MBConvConfig(2, 5, 2, 8, 16, 1)], 0.2, num_classes=5)
    )


@architecture
def densenet():
    from torchvision.models import DenseNet

    return on_images(DenseNet(4, (2, 1), 8, num_classes=5).to(memory_format=torch.channels_last))


@architecture
def convnext():
    sizes = {"num_stages": 2, "hidden_sizes": [8, 16], "depths": [1, 1], "layer_scale_init_value": 0.5}
    return on_pixels(transformer("ConvNextModel", "ConvNextConfig", **sizes), 32)


@architecture
def vit():
    return on_pixels(transformer("ViTModel", "ViTConfig", image_size=16, patch_size=4, **ENCODER), 16)


@architecture
def swin():
    from torchvision.models import SwinTransformer

    return on_images(SwinTransformer([2, 2], 8, [2], [2], [4, 4], num_classes=5), 16)


@architecture
def unet():
    def forward(self, x):
        skip = F.leaky_relu(self.norm(self.down(x)))
        low = self.up(F.max_pool2d(skip, 2))
        wide = F.interpolate(torch.cat([skip, low], 1), scale_factor=1.5, mode="bilinear")
        return self.head(F.pad(wide, (1, 1, 1, 1), mode="reflect")).softmax(1)

    layers = {"down": nn.Conv2d(3, 4, 3, padding=1), "norm": nn.GroupNorm(2, 4), "up": nn.ConvTranspose2d(4, 4, 2, 2)}
    module = Function.of(forward, head=nn.Conv2d(8, 2, 3), **layers)
    return Program(module, lambda batch: {"x": torch.randn(batch, 3, 8, 8)})


def on_padded_tokens(forward, network):
    def arguments(batch):
        return {"ids": tokens(batch, batch + 4), "mask": padding_mask(batch, batch + 4)}

    return Program(Function.of(forward, net=network), arguments)


@architecture
def bert():
    network = transformer("BertModel", "BertConfig", vocab_size=50, max_position_embeddings=32, **ENCODER)
    return on_padded_tokens(lambda self, ids, mask: self.net(ids, mask, return_dict=False), network)


@architecture
def roberta():
    network = transformer("RobertaForMaskedLM", "RobertaConfig", vocab_size=50, max_position_embeddings=32, **ENCODER)
    return on_padded_tokens(lambda self, ids, mask: self.net(ids, mask).logits, network)


@architecture
def t5():
    sizes = {"vocab_size": 50, "d_model": 16, "d_kv": 8, "d_ff": 24, "num_layers": 1, "num_heads": 2}
    network = transformer("T5ForConditionalGeneration", "T5Config", **sizes)

    def forward(self, ids, mask):
        return self.net(ids, mask, decoder_input_ids=ids[:, :3], use_cache=False).logits

    return on_padded_tokens(forward, network)


@architecture
def whisper():
    ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}
    sizes = {"num_mel_bins": 6, "max_source_positions": 8, "max_target_positions": 8, **ids, **SEQUENCE_TO_SEQUENCE}

    def forward(self, mels, ids):
        # PyTorch cannot save the graph by which transformers would build this mask.
        causal = torch.full((4, 4), -1e9).triu(1)[None, None]
        return self.net(mels, decoder_input_ids=ids, decoder_attention_mask=causal, use_cache=False).logits

    network = transformer("WhisperForConditionalGeneration", "WhisperConfig", **sizes)
    module = Function.of(forward, net=network)
    return Program(module, lambda batch: {"mels": torch.randn(batch, 6, 16), "ids": tokens(batch, 4)})


def with_cache(network, heads):
    """One step of decoding, after a past whose length changes too."""
    from transformers import DynamicCache

    def forward(self, ids, past):
        result = self.net(ids, past_key_values=DynamicCache(past), use_cache=True)
        return result.logits, [(layer.keys, layer.values) for layer in result.past_key_values.layers]

    def arguments(batch):
        return {"ids": tokens(batch, 1), "past": [tuple(torch.randn(batch, heads, batch + 3, 8) for _ in "kv")]}

    return Program(Function.of(forward, net=network), arguments)


@architecture
def llama_with_cache():
    sizes = {"vocab_size": 50, "num_key_value_heads": 1, "attn_implementation": "eager", **ENCODER}
    return with_cache(transformer("LlamaForCausalLM", "LlamaConfig", **sizes), 1)


@architecture
def gpt2_with_cache():
    sizes = {"vocab_size": 50, "n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 32}
    return with_cache(transformer("GPT2LMHeadModel", "GPT2Config", **sizes), 2)


@architecture
def static_cache():
    def forward(self, x, position):
        query, key, value = self.qkv(x).chunk(3, -1)
        self.keys.index_copy_(0, position, key.mean(0, keepdim=True))
        self.values[position] = value.mean(0, keepdim=True)
        scores = (query @ self.keys.T).masked_fill(torch.arange(6) > position, float("-inf"))
        return scores.softmax(-1) @ self.values

    module = Function.of(forward, qkv=nn.Linear(4, 12), keys=torch.randn(6, 4), values=torch.randn(6, 4))
    return Program(module, lambda batch: {"x": torch.randn(batch, 4), "position": torch.tensor([batch])})


@architecture
def mixture_of_experts():
    def forward(self, x):
        flat = x.flatten(0, 1)
        weights, chosen = self.router(flat).softmax(-1).topk(2)
        mixed = torch.zeros_like(flat)
        for index, expert in enumerate(self.experts):
            # How many tokens an expert gets depends on the data.
            rows, slots = torch.where(chosen == index)
            mixed.index_add_(0, rows, F.silu(expert(flat[rows])) * weights[rows, slots, None])
        return mixed.view_as(x)

    module = Function.of(forward, router=nn.Linear(4, 3), experts=nn.ModuleList(nn.Linear(4, 4) for _ in range(3)))
    return Program(module, lambda batch: {"x": torch.randn(batch, 5, 4)})


@architecture
def lstm():
    def forward(self, x):
        states, (last, _) = self.lstm(x)
        return states, self.head(last[-1])

    module = Function.of(forward, lstm=nn.LSTM(4, 5, batch_first=True, bidirectional=True), head=nn.Linear(5, 2))
    return Program(module, lambda batch: {"x": torch.randn(batch, 3, 4)})


@architecture
def branches():
    def forward(self, x):
        y = torch.cond(x[0, 0] > 0, lambda x: self.left(x).sin(), lambda x: x.cos() * x.shape[0], (x,))
        return torch.cond(x.shape[0] > 2, lambda y: (y + 1, y.sum(1)), lambda y: (y - 1, y.mean(1)), (y,))

    return on_vectors(forward, left=nn.Linear(4, 4))


@architecture
def while_loop():
    def forward(self, x):
        def body(count, state):
            return count + 1, self.step(state).tanh() + state

        return torch.while_loop(lambda count, state: count < x.shape[0], body, (torch.tensor(0), x * 2))

    return on_vectors(forward, step=nn.Linear(4, 4))


@architecture
def map_and_scan():
    def forward(self, x):
        rows = map_slices(lambda row, shift: (row * shift).cumsum(0), x, self.shift)

        def step(state, row):
            state = (state @ self.mix + row).tanh()
            return state, state * 2

        return scan(step, torch.zeros(4), rows)

    return on_vectors(forward, shift=torch.randn(4), mix=torch.randn(4, 4))


@architecture
def autocast():
    def forward(self, x):
        with torch.no_grad():
            scale = x.abs().amax(1, keepdim=True)
        with torch.autocast("cpu", torch.bfloat16):
            low = self.first(x / scale)
            with torch.autocast("cpu", enabled=False):
                full = self.second(low.float())
        return low.float(), full

    return on_vectors(forward, first=nn.Linear(4, 4), second=nn.Linear(4, 4))


@architecture
def mutations():
    def forward(self, x):
        self.calls.add_(1)
        self.average.lerp_(x.mean(0), 0.25)
        x.mul_(2)
        return self.norm(x) * self.calls + self.average

    program = on_vectors(forward, calls=torch.tensor(3.0), average=torch.randn(4), norm=nn.BatchNorm1d(4))
    program.module.train()
    return program


@architecture
def nested_inputs():
    def forward(self, batch, mode, scale, unused):
        first, second = batch["pair"]
        y = F.gelu(self.head(self.embed(batch["ids"])), approximate=mode) * scale
        half = second.shape[0] // 2
        return {"y": y, "rest": [torch.einsum("bi,bj->ij", first, second[:half] + second[half:]), first.split(9)[0]]}

    def arguments(batch):
        pair = (torch.randn(batch, 3), torch.randn(2 * batch, 2))
        return {"batch": {"ids": tokens(batch, 2), "pair": pair}, "mode": "tanh", "scale": 1.5, "unused": None}

    module = Function.of(forward, embed=nn.Embedding(50, 4), head=nn.Linear(4, 50))
    module.head.weight = module.embed.weight
    return Program(module, arguments)
