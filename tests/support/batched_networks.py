"""Small networks whose exports have their batch baked in, each in another way."""

import torch
from torch import nn

functional = nn.functional


class Formula(nn.Module):
    def __init__(self, formula, **parts):
        super().__init__()
        self.formula = formula
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, *inputs):
        return self.formula(self, *inputs)


def sizes(x):
    """As plain numbers, which every exporter bakes in."""
    return [int(size) for size in x.shape]


def shuffle(net, x):
    n, c, h, w = sizes(x := net.conv(x))
    x = x.view(n, 2, c // 2, h, w).transpose(1, 2).reshape(n, -1, h, w)
    return net.head(functional.max_pool2d(x, 2).view(n, -1))


def class_token(net, x):
    x = net.patches(x).flatten(2).transpose(1, 2)
    return net.layer(torch.cat([net.token.expand(sizes(x)[0], -1, -1), x], 1))[:, 0]


def masked_attention(net, ids, mask):
    n, length = sizes(ids)
    x = net.words(ids) + net.places(torch.arange(length).expand(n, length))
    q, k, v = (part.view(n, -1, 2, 4).transpose(1, 2).reshape(n * 2, -1, 4) for part in net.qkv(x).chunk(3, -1))
    bias = (1 - mask[:, None, None, :].expand(n, 2, length, length).float()) * -1e4
    scores = (q @ k.transpose(1, 2)).view(n, 2, length, length) + bias
    return (scores.softmax(-1).view(n * 2, length, length) @ v).view(n, 2, length, 4).transpose(1, 2).reshape(-1, 8)


def windows(net, x):
    n, h, w, c = sizes(x := net.conv(x).permute(0, 2, 3, 1))
    x = x.view(n, h // 4, 4, w // 4, 4, c).transpose(2, 3).reshape(-1, 16, c)
    x = (x @ x.transpose(1, 2)).softmax(-1) @ x
    return x.view(n, h // 4, w // 4, 4, 4, c).transpose(2, 3).reshape(n, h, w, c)


def recurrent(net, x):
    state = torch.zeros(1, sizes(x)[0], 6)
    return net.lstm(x, (state, state))[0][:, -1]


def upsampling(net, x):
    coarse = functional.interpolate(net.conv(x), size=sizes(x)[2:], mode="bilinear")
    return torch.cat([coarse, x[: sizes(x)[0]], torch.ones(sizes(x))], 1)


def images(n):
    return (torch.randn(n, 3, 8, 8),)


def rows(n):
    return (torch.randn(n, 5, 8),)


def tokens(n):
    return torch.randint(0, 20, (n, 5)), (torch.arange(5) < torch.randint(1, 6, (n, 1))).long()


def encoder():
    return nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)


#: A maker of the network, and one of its inputs for a batch size.
NETWORKS = {
    "shuffle": (lambda: Formula(shuffle, conv=nn.Conv2d(3, 4, 1), head=nn.Linear(64, 3)), images),
    "vit": (
        lambda: Formula(
            class_token, patches=nn.Conv2d(3, 8, 4, 4), token=nn.Parameter(torch.randn(1, 1, 8)), layer=encoder()
        ),
        images,
    ),
    "bert": (
        lambda: Formula(masked_attention, words=nn.Embedding(20, 8), places=nn.Embedding(9, 8), qkv=nn.Linear(8, 24)),
        tokens,
    ),
    "swin": (lambda: Formula(windows, conv=nn.Conv2d(3, 4, 1)), images),
    "lstm": (lambda: Formula(recurrent, lstm=nn.LSTM(8, 6, batch_first=True)), rows),
    "unet": (lambda: Formula(upsampling, conv=nn.Conv2d(3, 2, 2, 2)), images),
}
