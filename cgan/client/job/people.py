"""Who has access to a job."""

from cgan.client.encoding import path_segment
from cgan.client.job.base import BaseJob
from cgan.messages.people import NewToken, Role, TokenInfo


class PeopleCalls(BaseJob):
    def add_token(self, name: str, role: Role = "labeller") -> NewToken:
        """Give a person or a system access to this job alone.

        Args:
            name: The author of its answers. Tokens with the same name are the same person.
            role: A "labeller" answers queries. A "viewer" sees the status, and predicts.

        Returns:
            The secret `token`, shown only this once, and the `link` to its holder's page.
        """
        body = {"name": name, "role": role}
        return NewToken(**self._json("POST", "/tokens", body, repeatable=False))

    def tokens(self) -> list[TokenInfo]:
        """The job's tokens, revoked ones included, without their secrets."""
        return [TokenInfo(**token) for token in self._json("GET", "/tokens")]

    def revoke_token(self, token_id: str) -> None:
        """End a token's access. Its answers stay.

        Args:
            token_id: Its `id`, as `tokens` lists it; not the secret.
        """
        self.client.request("DELETE", f"{self.path}/tokens/{path_segment(token_id)}")
