"""JSON objects whose keys are attributes too."""

from functools import cache
from types import UnionType
from typing import TYPE_CHECKING, TypeVar, cast, get_args, get_origin, get_type_hints


class Fields(dict[str, object]):
    """A dict, as `json.loads` would give it. A subclass declares the types of the main keys."""

    # Hidden from type checkers, so that they catch a misspelt name.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in self:
                raise AttributeError(f"{type(self).__name__} has no {name}. It has: {', '.join(self)}")
            return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


Shape = TypeVar("Shape", bound=Fields)

hints_of = cache(get_type_hints)


def read_as(shape: type[Shape], value: object) -> Shape:
    return cast(Shape, converted(value, shape))


def converted(value: object, hint: object) -> object:
    """Gives each object the class that is declared for it, or else `Fields`."""
    if isinstance(hint, UnionType):
        hint = get_args(hint)[0]
    inner = get_args(hint)[-1] if get_origin(hint) in (list, dict) else None
    if isinstance(value, list):
        return [converted(item, inner) for item in value]
    if not isinstance(value, dict):
        return value
    shape = hint if inner is None and isinstance(hint, type) and issubclass(hint, Fields) else Fields
    hints = hints_of(shape)
    return shape({key: converted(item, hints.get(key, inner)) for key, item in value.items()})
