import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

from tests.support.cluster import throwaway_cluster
from tests.support.worker import worker_process


def test_a_worker_waits_for_a_server_that_is_still_recovering():
    with throwaway_cluster(hot_standby="off") as cluster:
        # A standby that serves no reads turns clients away as crash recovery does, until it is promoted.
        cluster.terminate()
        data = Path(cluster.get_data_directory())
        (data / "standby.signal").touch()
        with (
            subprocess.Popen(cluster.get_server_commandline(), stderr=subprocess.PIPE, text=True) as server,
            ExitStack() as stack,
        ):
            stack.callback(server.terminate)
            next(line for line in server.stderr if "entering standby mode" in line)
            with worker_process(cluster.url(), "--drain", log=subprocess.PIPE) as worker:
                assert b"database_starting" in worker.stderr.readline()
                (data / "promote").touch()
                server.send_signal(signal.SIGUSR1)
                assert worker.wait(60) == 0
