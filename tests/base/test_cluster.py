from datetime import date

import pytest
from distributed import LocalCluster

from fotia import FotiaError
from fotia.base.cluster import over_days


def test_a_cluster_without_workers_is_not_waited_for_for_ever(monkeypatch):
    monkeypatch.setattr("fotia.base.cluster._WAIT_FOR_WORKER_SECONDS", 0.2)
    empty = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with empty, pytest.raises(FotiaError, match="has no worker"):
        list(over_days(list, [date(2021, 7, 1)], empty.scheduler_address))
