import pytest

from paceline_worker.host.cores import Host
from paceline_worker.host.hardware import Core, parse_cpu_model
from paceline_worker.watcher import StoppedError, Watcher

# Two sockets of four cores, each with two hardware threads.
CORES = [Core(number // 4, str(number), (number, number + 8)) for number in range(8)]


class Impatient(Watcher):
    def check(self):
        raise StoppedError


def has_to_wait(claim):
    try:
        with claim:
            return False
    except StoppedError:
        return True


def test_workers_get_disjoint_cores_of_one_socket_and_then_take_turns(tmp_path):
    host = Host(tmp_path, CORES)

    with host.reserve(2, Impatient()) as first, host.reserve(2, Impatient()) as second:
        assert (first.timing, first.spare) == ((6, 7), (4, 5))
        assert (second.timing, second.spare) == ((2, 3), (0, 1))
        assert has_to_wait(host.reserve(1, Impatient()))
    assert not has_to_wait(host.reserve(1, Impatient()))


def test_sibling_threads_are_used_only_when_cores_run_out(tmp_path):
    with Host(tmp_path, CORES[:2]).reserve(3, Impatient()) as cpus_reserved:
        assert cpus_reserved.timing == cpus_reserved.spare == (0, 1, 8)


@pytest.mark.parametrize("builders_cores", [CORES, CORES[4:]])
def test_a_build_never_overlaps_timing(tmp_path, builders_cores):
    timer, builder = Host(tmp_path, CORES[:4]), Host(tmp_path, builders_cores)

    with timer.reserve(1, Impatient()):
        assert has_to_wait(builder.whole(Impatient()))
    with builder.whole(Impatient()):
        assert has_to_wait(timer.reserve(1, Impatient()))


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("Intel(R) Xeon(R) Platinum 8175M CPU @ 2.50GHz", "Intel Xeon Platinum 8175M"),
        ("AMD EPYC", "AMD EPYC (family 25 model 1)"),
    ],
)
def test_a_processors_name_tells_its_generation(name, model):
    assert parse_cpu_model(f"cpu family\t: 25\nmodel\t\t: 1\nmodel name\t: {name}\n") == model
