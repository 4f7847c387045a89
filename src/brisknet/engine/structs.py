"""Records that Python fills in and compiled code reads, with the same names on both sides.

A Numba signature cannot hold "any number of layers", but it can hold one pointer. So a struct is
a row of 8-byte slots, one for each annotated field: a number, or the address of an array, of
another struct, or of a list of structs. Compiled code may write into the arrays, never the slots.
"""

from array import array
from functools import cache
from struct import pack_into
from typing import Annotated, Any, ClassVar, NoReturn, get_args, get_origin

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)

from brisknet.engine.simd import PointerType

# Array fields. Compiled code sees each as a pointer to its first element.
Reals = Annotated[Any, None]  # float32 or float64, as the struct was made
Doubles = Annotated[Any, np.float64]
Integers = Annotated[Any, np.int64]
Indices = Annotated[Any, np.int32]
Words = Annotated[Any, np.uint64]
Bytes = Annotated[Any, np.uint8]


class Struct:
    """Subclass with annotations. A number that is never set reads as zero."""

    fields: ClassVar[dict[str, tuple[int, Any]]]
    _dtype: np.dtype
    _slots: "array[int]"
    _address: int

    def __init_subclass__(cls) -> None:
        declared = enumerate(cls.__annotations__.items())
        cls.fields = {name: (slot, kind) for slot, (name, kind) in declared}

    def __init__(self, dtype: np.dtype, /, **values: Any) -> None:
        struct: Any = type(self)
        slots, numba_type = array("q", bytes(8 * len(self.fields))), _struct_type(struct, dtype)
        address = slots.buffer_info()[0]
        vars(self).update(_dtype=dtype, _slots=slots, _address=address, _numba_type_=numba_type)
        self.set(**values)

    def set(self, **values: Any) -> None:
        """Assign fields. The struct keeps what it points to alive."""
        for name, value in values.items():
            slot, kind = self.fields[name]
            if kind is int or kind is bool:
                self._slots[slot] = int(value)
            elif kind is float:
                pack_into("d", self._slots, 8 * slot, value)
            else:
                self._slots[slot] = self._address_of(name, kind, value)
        vars(self).update(values)

    def _address_of(self, name: str, kind: Any, value: Any) -> int:
        if isinstance(value, np.ndarray):
            dtype = kind.__metadata__[0] or self._dtype
            if value.dtype != dtype or not value.flags.c_contiguous:
                raise TypeError(f"{name} must be a C-ordered array of {np.dtype(dtype)}.")
            return id(value)  # Compiled code finds the data far sooner than `ctypes` does.
        if isinstance(value, list):
            vars(self)[f"_{name}"] = addresses = array("q", [item._address for item in value])
            return addresses.buffer_info()[0]
        return 0 if value is None else value._address

    def __setattr__(self, name: str, value: Any) -> None:
        self.set(**{name: value})

    def __reduce__(self) -> NoReturn:
        raise TypeError("A struct holds addresses, so it cannot be copied or pickled.")


class StructType(types.Type):
    """Numba's type for a struct class, in one precision."""

    def __init__(self, struct: type[Struct], real: Any) -> None:
        self.struct, self.real = struct, real
        super().__init__(f"{struct.__name__}({real})")

    def field_type(self, kind: Any) -> Any:
        if get_origin(kind) is Annotated:
            (dtype,) = kind.__metadata__
            return PointerType(numba.from_dtype(dtype) if dtype else self.real)
        if get_origin(kind) is list:
            return PointerType(self.field_type(*get_args(kind)))
        if issubclass(kind, Struct):
            return StructType(kind, self.real)
        return {int: types.int64, float: types.float64, bool: types.boolean}[kind]


@cache
def _struct_type(struct: Any, dtype: np.dtype) -> StructType:
    return StructType(struct, numba.from_dtype(dtype))


register_model(StructType)(models.OpaqueModel)


@unbox(StructType)
def _unbox(_: StructType, struct: Any, unboxing: Any) -> NativeValue:
    number = unboxing.pyapi.object_getattr_string(struct, "_address")
    address = unboxing.pyapi.long_as_voidptr(number)
    unboxing.pyapi.decref(number)
    return NativeValue(address)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> Any:
        field = owner.struct.fields.get(name)
        return field and owner.field_type(field[1])


@lower_getattr_generic(StructType)
def _read_field(context: Any, builder: Any, owner: StructType, address: Any, name: str) -> Any:
    slot, kind = owner.struct.fields[name]
    if get_origin(kind) is Annotated:
        # The slot has a NumPy object, whose first field after Python's header is its data.
        address, slot = (
            _read(builder, address, 8 * slot, cgutils.voidptr_t),
            object.__basicsize__ // 8,
        )
    stored = ir.IntType(64) if kind is bool else context.get_value_type(owner.field_type(kind))
    value = _read(builder, address, 8 * slot, stored)
    return cgutils.is_true(builder, value) if kind is bool else value


def _read(builder: Any, address: Any, offset: int, stored: Any) -> Any:
    value = builder.load(cgutils.pointer_add(builder, address, offset, stored.as_pointer()))
    # Without this, every store to an array would make LLVM read the field again.
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value
