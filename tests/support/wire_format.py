"""Protobuf messages written byte by byte, for files that no exporter would write."""


def varint(number):
    number &= 2**64 - 1
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def nested(numbers, depth):
    """Messages within messages, through the fields `numbers` from the outside in, `depth` times over."""
    headers, length = [], 0
    for number in reversed(numbers * depth):
        headers.append(varint(number << 3 | 2) + varint(length))
        length += len(headers[-1])
    return b"".join(reversed(headers))


def mindir(graph):
    return field(1, "0.1.1") + field(7, field(2, "net") + graph)
