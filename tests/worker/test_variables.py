"""A commit's code gets the worker's ordinary settings, and none of its secrets."""

import pytest

from paceline_core.settings import Settings
from paceline_worker.doctor.checks import inspect
from paceline_worker.variables import inherited_variables

SECRETS = """PGPASSWORD MYSQL_PWD SIGNING_KEY GITHUB_TOKEN HF_TOKEN NPMTOKEN AWS_SECRET_ACCESS_KEY
AWS_ACCESS_KEY_ID WANDB_API_KEY OPENAI_APIKEY SSHPASS DB_PASS GPG_PASSPHRASE REDISCLI_AUTH GH_PAT
SENTRY_DSN CI_JOB_JWT SLACK_WEBHOOK_URL AZURE_STORAGE_CONNECTION_STRING DOCKER_AUTH_CONFIG
npm_config__authToken API_KEY2 SSH_AUTH_SOCK CCACHE_REMOTE_STORAGE PACELINE_TOKEN"""
SETTINGS = {
    "TOKENIZERS_PARALLELISM": "false",
    "OMP_NUM_THREADS": "16",
    "MAX_NEW_TOKENS": "256",
    "MAX_TOKEN_LEN": "512",
    "EOS_TOKEN_ID": "50256",
    "TIKTOKEN_CACHE_DIR": "/data/tiktoken",
    "PWD": "/srv/work",
    "OLDPWD": "/srv",
    "KMP_AFFINITY": "granularity=fine,compact,1,0",
    "XLA_FLAGS": "--xla_disable_hlo_passes=fusion",
    "TORCHINDUCTOR_DISABLE_FUSION_PASS": "1",
    "HF_HUB_DISABLE_IMPLICIT_TOKEN": "true",
    "GIT_AUTHOR_NAME": "Someone",
    "HF_HOME": "/data/hf_cache_of_all_the_benchmarks_that_we_run",
    "UPSTREAM": "ssh://git@example.com/model.git",
    "https_proxy": "http://proxy.example.com:3128",
}


@pytest.fixture
def inherit(monkeypatch):
    def inherit(variables, **options):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return {name for name in inherited_variables(**options) if name in variables}

    return inherit


def test_secrets_with_ordinary_names_are_withheld(inherit):
    assert inherit(dict.fromkeys(SECRETS.split(), "hunter2")) == set()
    assert inherit({"MYSQL_PWD": "1234", "ADMIN_PASSWORD": "123456"}) == set()


def test_a_secret_is_known_by_its_value_whatever_its_name(inherit):
    variables = {
        "DATABASE_URL": "postgresql://app:hunter2@db/app",
        "CACHE": "redis://:hunter2@cache/0",
        "REMOTE": "https://hunter2@example.com/model.git",
        "STORE": "host=db user=app password=hunter2",
        "DATA": "https://example.com/data.zip?se=2030&sig=hunter2",
        "DEPLOY": "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2",
        "FORGE": "ghp_" + "a" * 36,
    }
    assert inherit(variables) == set()


def test_ordinary_settings_pass(inherit):
    assert inherit(SETTINGS) == set(SETTINGS)


def test_only_an_install_keeps_what_it_fetches_packages_with(inherit):
    fetching = {
        "PIP_INDEX_URL": "https://me:hunter2@example.com/simple",
        "UV_INDEX_OURS_PASSWORD": "hunter2",
        "https_proxy": "http://me:hunter2@proxy.example.com",
    }
    assert inherit(fetching) == set()
    assert inherit(fetching | {"PGPASSWORD": "hunter2"}, installing=True) == set(fetching)


def test_the_owner_adds_to_either_list_and_hiding_wins(inherit, monkeypatch):
    monkeypatch.setenv("PACELINE_PASS_VARIABLES", "HF_TOKEN, AWS_*")
    monkeypatch.setenv("PACELINE_HIDE_VARIABLES", "acme_* AWS_SESSION_TOKEN")
    names = ["HF_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "ACME_LICENCE"]

    assert inherit(dict.fromkeys(names, "hunter2")) == {"HF_TOKEN", "AWS_ACCESS_KEY_ID"}


def test_the_doctor_names_what_is_withheld_without_its_value(monkeypatch, tmp_path):
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    [said] = [each.detail for each in inspect(Settings(home=tmp_path)) if each.check == "Secrets"]
    assert "PGPASSWORD" in said
    assert "hunter2" not in said


def test_the_workers_own_token_never_passes(inherit):
    variables = {
        "PACELINE_PASS_VARIABLES": "*",
        "PACELINE_TOKEN": "pl_hunter2",
        "HEADER": "Bearer pl_hunter2",
    }
    assert inherit(variables) == set()
