from datetime import datetime
from typing import ClassVar

from paceline_core.forges.rest import Forge


class GitHub(Forge):
    """github.com and Enterprise Server, which differ only in `api_url`."""

    headers: ClassVar = {
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    page_size: ClassVar = {"per_page": 100}

    def force_pushes(self, number: int) -> list[datetime]:
        timeline = self._timeline(f"/issues/{number}/events")
        return [entry.created_at for entry in timeline if entry.event == "head_ref_force_pushed"]
