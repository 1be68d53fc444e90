"""Fills in an ifl_launch, for run and for streams."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._arguments import bind_argument, bind_variable
from ._inputs import Shape, dimensions, unsigned
from ._memory import DeviceState
from ._native import Collector, Keeper, ffi
from ._reports import Report, report_of


class Launch(Keeper):
    def __init__(
        self,
        grid: Shape,
        block: Shape,
        *,
        shared_bytes: int | None,
        cluster: Shape | None,
        cooperative: bool,
        max_steps: int,
    ) -> None:
        super().__init__()
        self._output = Collector()
        launch = self._launch = ffi.new("ifl_launch *")
        launch.grid, launch.block = dimensions(grid), dimensions(block)
        launch.writer = self._output.writer
        launch.is_cooperative = bool(cooperative)
        launch.max_steps = unsigned("max_steps", max_steps, bits=64)
        if shared_bytes is not None:
            launch.has_shared_bytes = True
            launch.shared_bytes = unsigned("shared_bytes", shared_bytes)
        if cluster is not None:
            launch.cluster = dimensions(cluster)

    def bind(
        self,
        arguments: Sequence[object],
        named_arguments: Mapping[str, object],
        symbols: Mapping[str, object],
        device: DeviceState | None = None,
    ) -> None:
        launch = self._launch
        given: list[tuple[int | str, object]] = [*enumerate(arguments), *named_arguments.items()]
        launch.arguments = self._values("argument", given, bind_argument, device)
        launch.argument_count = len(given)
        if symbols:
            launch.symbols = self._values("symbol", [*symbols.items()], bind_variable, device)
            launch.symbol_count = len(symbols)

    def _values(
        self,
        noun: str,
        given: Sequence[tuple[int | str, object]],
        bind: Callable[[Any, Any, DeviceState | None], object],
        device: DeviceState | None,
    ) -> Any:
        values = self.keep(ffi.new("ifl_value[]", len(given)))
        for value, (label, item) in zip(values, given, strict=True):
            try:
                self.keep(bind(value, item, device))
            except (TypeError, ValueError) as error:
                raise type(error)(f"{noun} {label}: {error}") from None
            if isinstance(label, str):
                value.name = self.string(label)
        return values

    def start(self, function: Callable[[Any], Any]) -> Report:
        """function takes the ifl_launch, and gives an ifl_report."""

        def job(cancellation: Any) -> Any:
            self._launch.cancellation = cancellation
            return function(self._launch)

        return report_of(job, self._output)
