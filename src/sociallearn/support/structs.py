"""Bundles of arrays and numbers that compiled code takes by their address.

Numba passes a named tuple as hundreds of separate arguments, which are slow to compile, and its own
`structref` has to compile a constructor for each class.
"""

import inspect
import zlib
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)

_WORD = ir.IntType(64)
_TYPES: dict[Hashable, "_StructType"] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
class Struct:
    """A frozen dataclass of contiguous arrays, numbers, flags and other structs. Compiled code
    can read its fields and write into its arrays, but cannot make or return one."""

    _address: int
    _numba_type_: "_StructType"

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)

    def __post_init__(self) -> None:
        values = list(vars(self).values())
        key = type(self), *map(_kind, values)
        if key not in _TYPES:  # Numba is slow to work a type out
            _TYPES[key] = _StructType(type(self).__name__, vars(self))
        memory = np.array([word for value in values for word in _words(value)], np.int64)
        vars(self).update(_memory=memory, _address=memory.ctypes.data, _numba_type_=_TYPES[key])

    def __reduce__(self) -> Any:
        """A copy must work its addresses out anew."""
        return type(self), tuple(
            getattr(self, each) for each in inspect.get_annotations(type(self))
        )


def _kind(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.writeable
    return value._numba_type_ if isinstance(value, Struct) else type(value).__name__


def _words(value: Any) -> list[int]:
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        return [value.ctypes.data, *value.shape]
    if isinstance(value, Struct):
        return [value._address]
    word = np.asarray(value, np.int64 if isinstance(value, bool) else None)
    return [word.view(np.int64).item()]


class _StructType(numba.types.Type):  # type: ignore[misc]
    """`places` has each field's first word and its type. Both are part of the name, so that code
    which was cached for other fields is never used."""

    def __init__(self, name: str, values: dict[str, Any]) -> None:
        firsts = accumulate((len(_words(each)) for each in values.values()), initial=0)
        kinds = map(numba.typeof, values.values())
        self.places = dict(zip(values, zip(firsts, kinds, strict=False), strict=True))
        described = [(field, kind.name) for field, (_, kind) in self.places.items()]
        super().__init__(f"{name}_{zlib.crc32(repr(described).encode()):x}")


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return struct.places[name][1] if name in struct.places else None


def _read_field(context: Any, builder: Any, struct: _StructType, address: Any, name: str) -> Any:
    first, kind = struct.places[name]

    def word(offset: int, held: Any) -> Any:
        place = builder.gep(builder.bitcast(address, _WORD.as_pointer()), [_WORD(first + offset)])
        value = builder.load(builder.bitcast(place, held.as_pointer()))
        # Otherwise a loop that writes to an array would read its address again on every turn.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if not isinstance(kind, numba.types.Array):
        is_flag = kind == numba.boolean
        value = word(0, _WORD if is_flag else context.get_value_type(kind))
        return builder.trunc(value, ir.IntType(1)) if is_flag else value
    array = context.make_array(kind)(context, builder)
    shape = [word(1 + axis, _WORD) for axis in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = word(0, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def _address_from_python(struct: _StructType, given: Any, unboxing: Any) -> Any:
    address = unboxing.pyapi.object_getattr_string(given, "_address")
    pointer = unboxing.pyapi.long_as_voidptr(address)
    unboxing.pyapi.decref(address)
    return NativeValue(pointer)


register_model(_StructType)(models.OpaqueModel)
infer_getattr(_Fields)
lower_getattr_generic(_StructType)(_read_field)
unbox(_StructType)(_address_from_python)
