"""Counts a protobuf body's messages without building them. Two bytes on the wire take up to 200 once decoded."""

from google.protobuf.descriptor import Descriptor

from field.intake.values import TOO_MANY_OBJECTS, BadItem
from field.limits import MAX_OBJECTS

LEAST_MESSAGE_BYTES = 2
_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


def limit_objects(body: bytes, kind: Descriptor) -> None:
    """Raises BadItem past the limit, and LookupError where the bytes are not protobuf."""
    if len(body) <= LEAST_MESSAGE_BYTES * MAX_OBJECTS:
        return
    waiting, count = [(kind, 0, len(body))], 0
    while waiting:
        kind, at, end = waiting.pop()
        while at < end:
            tag, at = _varint(body, at)
            if tag & 7 == _VARINT:
                _, at = _varint(body, at)
            elif tag & 7 == _DELIMITED:
                length, start = _varint(body, at)
                at = start + length
                if (field := kind.fields_by_number.get(tag >> 3)) and field.message_type:
                    waiting.append((field.message_type, start, at))
                    if (count := count + 1) > MAX_OBJECTS:
                        raise BadItem(TOO_MANY_OBJECTS)
            else:
                at += _FIXED_BYTES[tag & 7]
        if at > end:
            raise LookupError("A field runs past the end of its message.")


def _varint(body: bytes, at: int) -> tuple[int, int]:
    if body[at] < 128:
        return body[at], at + 1
    value = 0
    for place, byte in enumerate(body[at : at + 10]):
        value |= (byte & 127) << 7 * place
        if byte < 128:
            return value, at + place + 1
    raise LookupError("A number has no end.")
