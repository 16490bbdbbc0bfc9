import subprocess

from paceline_core.git.progress import Progress


def test_a_slow_transfer_goes_on_and_a_trickle_has_stalled():
    # Through a shell, as it is git's helpers that talk to the remote.
    with subprocess.Popen(
        ["sh", "-c", "cat; true"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        progress = Progress(process.pid, patience=30)

        def stalled_after(size):
            process.stdin.write(b"x" * size)
            process.stdout.read(size)
            return progress.has_stalled(waited=10)

        assert not any(stalled_after(2000) for _ in range(10))
        progress.has_stalled(waited=0)
        assert [stalled_after(1) for _ in range(4)][::3] == [False, True]
