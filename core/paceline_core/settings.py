"""Settings, read from `PACELINE_*` environment variables."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from paceline_core.errors import PacelineError

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class Settings(BaseSettings):
    """The settings of a server, a worker or a command."""

    model_config = SettingsConfigDict(env_prefix="PACELINE_", env_ignore_empty=True)

    home: Folder = Path("~/.paceline")
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False)
    admin_token: str | None = Field(None, repr=False)
    worker_token: str | None = Field(None, repr=False)
    public_url: str | None = None
    private: bool = False
    poll_seconds: float = Field(60, gt=0)
    git_stall_seconds: float = Field(30, ge=1)
    lease_seconds: float = Field(45, ge=3)
    silence_days: float = Field(3, gt=0)
    log_days: float = Field(90, gt=0, le=36500)
    round_days: float = Field(365, gt=0, le=36500)
    log_format: Literal["text", "json"] = "text"
    server: str | None = None
    token: str | None = Field(None, repr=False)
    cache_gb: float = Field(50, gt=0)
    fork_ccache: str | None = Field(None, repr=False)
    hide_variables: str | None = None
    pass_variables: str | None = None
    measure_as: str | None = None
    # Not under `home`, which that user mustn't get into.
    measure_dir: Folder = Path("/var/cache/paceline")
    sandbox: bool = False
    sandbox_folders: str | None = None
    sandbox_memory_gb: float | None = Field(None, ge=0.1, le=1e6)
    sandbox_processes: int = Field(4096, ge=8, le=1_000_000)
    # Not under `home`: everything that measures on a host has to meet in one place.
    lock_dir: Folder = Path("/tmp/paceline-locks")
    frozen_seconds: float = Field(60, ge=3)

    def folder(self, *names: str) -> Path:
        """A folder of local state, made if need be."""
        path = self.home.joinpath(*names)
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise PacelineError(
                f"Can't make {path}: {error.strerror}. Set PACELINE_HOME to a folder you can write."
            ) from error
        return path


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise PacelineError(f"PACELINE_{str(first['loc'][0]).upper()}: {first['msg']}.") from error
