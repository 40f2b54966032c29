"""A model as the named arrays of its file, and back."""

from dataclasses import field, fields, make_dataclass
from functools import cache
from types import GenericAlias, UnionType
from typing import Any, get_type_hints

from tailcast._support.types import Array
from tailcast.core.arrays import UnknownField, from_arrays, to_arrays
from tailcast.core.protocols import traits_of
from tailcast.errors import TailcastError
from tailcast.methods import registry
from tailcast.model.archive import Archive, damaged
from tailcast.model.contents import ModelContents
from tailcast.model.migrations import migrated
from tailcast.series.times.zones import zone_named

# Traits belong to the method, so a loaded model takes today's from the registry.
_SAVED = [each for each in fields(ModelContents) if each.name != "traits"]


def arrays_of(model: ModelContents) -> tuple[str, dict[str, Array]]:
    """Return the name of a model's built-in method, and its arrays."""
    sample: Any = model.predictor
    while isinstance(sample, tuple):
        sample = sample[0]
    # The method of the model's own name comes first, which spares importing the others.
    for name in sorted(registry.CLASSES, key=lambda name: name != model.traits.name):
        if isinstance(sample, _predictor_class(name)):
            guided = model.schema.forecasts is not None
            layout = _layout(name, several=bool(model.fitted_horizons), guided=guided)
            saved = layout(**{each.name: getattr(model, each.name) for each in _SAVED})
            return name, to_arrays(saved)
    raise TailcastError(
        f"{model.traits.name} is not a built-in method, so its model cannot be saved: a file holds "
        "plain arrays and a method's name, never code or a pickle. Use a built-in method."
    )


def contents_of(archive: Archive, path: object) -> ModelContents:
    """Return the contents of a model file of this or any earlier format version."""
    method, arrays, version = archive
    if method not in registry.CLASSES:
        raise _too_new(path, f"is of the method {method!r:.60}")
    guided = "schema.forecasts.value.interval" in arrays
    layout = _layout(method, several="fitted_horizons.0.steps" in arrays, guided=guided)
    try:
        saved = from_arrays(layout, migrated(arrays, version))
        calendar = saved.schema.axis.calendar
        if not calendar.step > 0 or (calendar.zone and not zone_named(calendar.zone)):
            raise ValueError(f"its step is {calendar.step}")
    except UnknownField as error:
        raise _too_new(path, f"holds the field {error.args[0]!r:.120}") from error
    except (LookupError, ValueError, TypeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise damaged(path, cause) from error
    return ModelContents(traits=traits_of(registry.resolve(method)), **vars(saved))


@cache
def _predictor_class(method: str) -> type | UnionType:
    return get_type_hints(registry.resolve(method).fit)["return"]


@cache
def _layout(method: str, *, several: bool, guided: bool) -> Any:
    """Return the saved fields as a class. The code decides the predictor's, and not the file."""
    predictor: Any = _predictor_class(method)
    if guided:
        predictor = GenericAlias(tuple, (GenericAlias(tuple, (predictor, predictor | None)), ...))
    elif several:
        predictor = GenericAlias(tuple, (predictor, ...))
    hints = get_type_hints(ModelContents) | {"predictor": predictor}
    hints["limit_predictors"] = GenericAlias(tuple, (predictor | None, ...))
    named = [(each.name, hints[each.name], field(default=each.default)) for each in _SAVED]
    return make_dataclass("Saved", named)


def _too_new(path: object, what: str) -> TailcastError:
    return TailcastError(
        f"The model file {path} {what}, which this tailcast lacks. "
        "Upgrade tailcast, or fit the model anew."
    )
