"""Server and worker both connect with these settings. Redis is real, and speaks TLS."""

import socket
import subprocess

import pytest
from celery import Celery
from kombu.exceptions import OperationalError

from paceline_core.broker import cannot_reach, celery_settings
from paceline_core.errors import PacelineError
from tests.support.services import free_port, require, wait_for


@pytest.fixture
def tls_redis(tmp_path):
    """Its port. The certificate, for localhost, is its own authority."""
    port, files = free_port(), {"cwd": tmp_path, "stdout": subprocess.DEVNULL}
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    names = "-subj /CN=redis -addext subjectAltName=DNS:localhost"
    subprocess.run([require("openssl", "openssl"), *f"{make} {names}".split()], check=True, **files)
    serve = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    serve += " --tls-cert-file cert --tls-key-file key"

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [require("redis-server", "redis-server"), *serve.split()]
    with subprocess.Popen(command, **files) as process:
        try:
            wait_for(is_up)
            yield port
        finally:
            process.kill()


def refusal(url):
    with Celery(set_as_current=False) as app:
        app.conf.update(celery_settings(url))
        try:
            with app.connection_for_read() as connection:
                connection.ensure_connection(max_retries=0)
        except OperationalError as error:
            return cannot_reach(error)
    return None


@pytest.mark.slow
def test_a_certificate_and_its_host_are_checked_unless_the_address_says_not_to(tls_redis, tmp_path):
    named, other = (f"rediss://{host}:{tls_redis}/0" for host in ("localhost", "127.0.0.1"))
    trusting = f"?ssl_ca_certs={tmp_path}/cert"

    assert "?ssl_cert_reqs=none turns the check off" in refusal(named)
    assert refusal(named + trusting) is None
    assert "mismatch" in refusal(other + trusting)
    assert refusal(f"{other}{trusting}&ssl_check_hostname=false") is None
    assert refusal(f"{other}?ssl_cert_reqs=none") is None


@pytest.mark.parametrize(
    ("option", "words"),
    [("ssl_cert_reqs=REQUIRED", "required or none"), ("ssl_ca_certs=/no/file", "Can't read")],
)
def test_a_mistake_in_the_options_is_refused(option, words):
    with pytest.raises(PacelineError, match=words):
        celery_settings(f"rediss://localhost/0?{option}")
