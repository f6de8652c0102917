"""Tells whether an ONNX file from elsewhere only computes, as a clone's does."""

from collections.abc import Iterator

import onnx
from google.protobuf.message import DecodeError, Message

RUNTIME_FORMAT_MARK = b"ORTM"  # At bytes 4 to 8, it makes the runtime read the file as its own.


def is_plain(file: bytes) -> bool:
    """Whether it has only standard operators, no loop, and no tensor that is read from a file."""
    try:
        model = onnx.ModelProto.FromString(file)
    except DecodeError:
        return False
    if file[4:8] == RUNTIME_FORMAT_MARK or model.functions:
        return False
    return all(map(_is_plain_part, _parts(model)))


def _is_plain_part(part: Message) -> bool:
    match part:
        case onnx.TensorProto():
            return part.data_location == onnx.TensorProto.DEFAULT and not part.external_data
        case onnx.NodeProto():
            return not part.domain
        case onnx.AttributeProto():
            return not (part.HasField("g") or part.graphs)
    return True


def _parts(message: Message) -> Iterator[Message]:
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if isinstance(value, Message) else value:
                yield from _parts(part)
