"""What probes and Prometheus see of a worker."""

import re

from tests.support.worker import backlog


def lagging_partitions(worker):
    return set(re.findall(r'toxsieve_lag_records\{partition="(\d)"', worker.metrics_page()))


def test_readiness_waits_for_the_group_and_lag_leaves_with_its_partition(
    deployment, needs_real_kafka
):
    first = deployment.start_worker("--metrics-port=0", "--stall-seconds=10")
    status, reason = first.get("/readyz")
    assert (status, reason[:11]) == (503, "waiting for")
    first.wait_for_log("Reading 4 partitions")
    assert first.get("/readyz")[0] == 200
    deployment.send(backlog(range(300)))
    deployment.drain(first)
    for name in ("toxicity_score", "latency_seconds"):
        assert first.metric(f"toxsieve_{name}_count") == 300
    assert first.metric("toxsieve_toxicity_score_bucket", le="0.5") == 300
    first.wait_until(lambda: len(lagging_partitions(first)) == 4, "it reported lag")

    second = deployment.start_worker("--metrics-port=0")
    second.wait_until(lambda: len(lagging_partitions(second)) == 2, "it reported lag")
    first.wait_until(lambda: len(lagging_partitions(first)) == 2, "it gave up two partitions")
    assert not lagging_partitions(first) & lagging_partitions(second)
    assert first.get("/healthz") == (200, "ok\n")
