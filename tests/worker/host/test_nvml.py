import os

import pytest

from paceline_worker.host.gpus import Gpu, find_gpus
from tests.support.gpus import DRIVER, EXCLUSIVE, MODEL, TENANT_BYTES, Card

INSTANCES = {1: ("MIG-a1", 1), 4: ("MIG-a2", 2), 5: ("MIG-a3", 1)}


def test_a_mig_instance_has_its_own_memory_and_tenants(with_cards):
    gpus = with_cards(Card("GPU-aaaa", capability=(9, 0), instances=INSTANCES))
    gpus.add_tenant("MIG-a2", os.getpid())

    small, large, _ = find_gpus()

    assert large == Gpu("MIG-a2", f"{MODEL} MIG 2g.2gb", DRIVER, 2 * 2**30, (9, 0))
    assert (small.tenants(), large.tenants()) == ({}, {os.getpid(): TENANT_BYTES})


@pytest.mark.parametrize(
    ("refuses", "machines"), [("", 2), ("GetName", 2), ("GetName GetAttributes", 3)]
)
def test_mig_instances_of_two_sizes_are_never_one_machine(with_cards, refuses, machines):
    with_cards(Card("GPU-aaaa", instances=INSTANCES, refuses=refuses))

    models = [gpu.model for gpu in find_gpus()]

    assert models[0] != models[1]
    assert len(set(models)) == machines


def test_a_refused_query_loses_only_its_fact(with_cards):
    with_cards(Card("GPU-aaaa", refuses="GetMemoryInfo GetComputeMode GetCudaComputeCapability"))

    assert find_gpus() == [Gpu("GPU-aaaa", MODEL, DRIVER, memory_bytes=None, capability=None)]


def test_a_card_that_this_process_is_denied_has_no_index(with_cards):
    with_cards(Card("GPU-aaaa", refuses="GetHandleByIndex"), Card("GPU-bbbb"), visible="0")

    assert [gpu.uuid for gpu in find_gpus()] == ["GPU-bbbb"]


def test_exclusive_mode_is_noticed(with_cards):
    sliced = Card("GPU-cccc", mode=EXCLUSIVE, instances={0: ("MIG-c1", 1)})
    with_cards(Card("GPU-aaaa"), Card("GPU-bbbb", mode=EXCLUSIVE), sliced)

    assert [gpu.exclusive for gpu in find_gpus()] == [False, True, True]
