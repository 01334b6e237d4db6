from datetime import UTC, datetime

import pytest

from tests.feeds.servers import Providers


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that would have been waited."""
    waited = []
    for module in "transfer", "era5_land":
        monkeypatch.setattr(f"fotia.feeds.{module}.sleep", waited.append)
    return waited


@pytest.fixture
def servers(monkeypatch, pauses):
    started = Providers(datetime(2026, 8, 8, 16, tzinfo=UTC))
    started.sign_in(monkeypatch)
    yield started
    started.close()
