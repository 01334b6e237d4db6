from unittest.mock import Mock

import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from fotia.learning.tracking import tracked


def test_what_an_outage_held_back_is_logged_at_the_end(monkeypatch, caplog):
    down = Mock(side_effect=MlflowException("API request failed"))
    with tracked("outage") as run:
        run.log_metrics({"loss": 3}, 1)
        with monkeypatch.context() as patched:
            patched.setattr(type(run.client._tracking_client.store), "log_batch", down)
            run.log_metrics({"loss": 2}, 2)
        run.log_metrics({"loss": 1}, 3)
    assert "Cannot log to MLflow" in caplog.text
    assert sorted(point.value for point in MlflowClient().get_metric_history(run.id, "loss")) == [1, 2, 3]
    assert MlflowClient().get_run(run.id).info.status == "FINISHED"


def test_an_outage_that_lasts_ends_nothing_and_is_waited_for_twice(monkeypatch, caplog):
    down = Mock(side_effect=ConnectionError("refused"))
    with tracked("outage") as run:
        monkeypatch.setattr(MlflowClient, "log_batch", down)
        monkeypatch.setattr(MlflowClient, "set_terminated", down)
        for epoch in range(10):
            run.log_metrics({"loss": 1}, epoch)
    assert down.call_count == 2
    assert "is incomplete" in caplog.text


@pytest.fixture
def deleted(monkeypatch):
    monkeypatch.setattr("fotia.learning.tracking.EXPERIMENT", "tidied")
    with tracked("first") as run:
        MlflowClient().delete_experiment(MlflowClient().get_experiment_by_name("tidied").experiment_id)
        run.log_metrics({"loss": 1})
    return run


def test_a_deleted_experiment_stays_deleted(deleted):
    with tracked("second", resume=deleted.id) as run:
        run.log_metrics({"loss": 1})
    client = MlflowClient()
    assert client.get_experiment(client.get_run(run.id).info.experiment_id).name == "tidied-2"
    assert client.get_experiment_by_name("tidied").lifecycle_stage == "deleted"
