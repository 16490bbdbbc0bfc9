from datetime import datetime
from typing import ClassVar

from paceline_core.forges.github import GitHub


class Gitea(GitHub):
    """Gitea, whose API and webhooks follow GitHub's."""

    headers: ClassVar = {}
    page_size: ClassVar = {"limit": 50}

    @staticmethod
    def api_url(site: str) -> str:
        return f"{site}/api/v1"

    def force_pushes(self, number: int) -> list[datetime]:
        return [
            entry.created_at
            for entry in self._timeline(f"/issues/{number}/timeline", linked=False)
            if entry.type == "pull_push" and '"is_force_push":true' in entry.body
        ]

    def _missing(self, permissions: dict[str, bool]) -> list[str]:
        missing = super()._missing(permissions)
        if not permissions.get("admin"):
            missing.append(
                "Gitea tells only a repository's admins who may write, so `/paceline` commands "
                "can't be checked. Make the token's user an admin of the repository."
            )
        return missing


FORGE = Gitea
