import signal
from types import SimpleNamespace

import pytest

from app.cli import service


def test_a_sigterm_ends_the_service_even_if_a_library_swallows_its_interrupt():
    before = signal.getsignal(signal.SIGTERM)
    try:
        service.interrupt_on_sigterm()
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        service.supervise(SimpleNamespace(revive=lambda: pytest.fail("it still supervises")))
    finally:
        signal.signal(signal.SIGTERM, before)
