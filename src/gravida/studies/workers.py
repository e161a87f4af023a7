"""Where folds are fitted: in this computer's processes, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from joblib import Parallel

from gravida.errors import InputError

_CONNECT_SECONDS = 10


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[Parallel]:
    if scheduler is None:
        yield Parallel(jobs or -1, return_as="generator")
        return
    if jobs:
        raise InputError("A cluster uses all of its workers. Give --jobs or --scheduler, not both.")
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install Gravida with its extra 'cluster'.")
    from distributed import Client, KilledWorker

    try:
        client: Any = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"No Dask scheduler answers at '{scheduler}': {error}") from None
    with client:
        _refuse_other_versions(client)
        try:
            yield Parallel(-1, _backend(client), return_as="generator")
        except (CancelledError, KilledWorker):
            raise InputError(
                "The cluster lost a worker or its scheduler, perhaps for want of memory. Nothing "
                "was written. See Dask's log, and run the study again."
            ) from None


def _refuse_other_versions(client: Any) -> None:
    ours, theirs = version("gravida"), client.run(version, "gravida", on_error="return")
    if not theirs:
        raise InputError("The Dask cluster has no worker. Start one with `dask worker`.")
    if others := [address for address, found in theirs.items() if found != ours]:
        raise InputError(f"Install Gravida {ours} on these workers: {', '.join(others)}.")


def _backend(client: Any) -> Any:
    from joblib._dask import DaskDistributedBackend

    class Backend(DaskDistributedBackend):  # type: ignore[misc]
        def submit(self, func: Any, callback: Any = None) -> Future[Any]:
            """joblib is not told of a fold whose worker died, and would wait for ever."""
            done: Future[Any] = super().submit(func, callback)
            done.add_done_callback(lambda _: done.exception() and callback(done.exception()))
            return done

    return Backend(client=client)
