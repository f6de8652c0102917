"""Releasing a job's clone, whole or small."""

import time
from collections.abc import Callable

from cgan.base.errors import ServiceError
from cgan.client.encoding import path_segment, without_none
from cgan.client.job.base import BaseJob
from cgan.messages.releases import OrderInfo, ReleaseInfo

POLL_SECONDS = 0.25


class ReleaseCalls(BaseJob):
    def release(
        self, name: str, most_bytes: int | None = None, from_release: str | None = None
    ) -> ReleaseInfo:
        """Freeze the present clone under a name, so that it can be tested and exported.

        Args:
            name: Up to 64 letters, digits, points, dashes and underscores, as in "v1".
            most_bytes: Make a small release that fits so much flash, and wait until it is ready.
            from_release: The release to make small, in place of the present clone.

        Returns:
            Its version, and the SHA-256 of its file and of its training data.

        Raises:
            ServiceError: 409 if the name is taken, or if there is no clone yet; 422 if no clone of
                this job could be so small. And as `wait_for_release` does.
        """
        if most_bytes is not None:
            self.order_release(name, most_bytes, from_release)
            return self.wait_for_release(name)
        body = without_none(name=name, from_release=from_release)
        return ReleaseInfo(**self._json("POST", "/releases", body, repeatable=False))

    def releases(self) -> list[ReleaseInfo]:
        """Those that are ready, oldest first."""
        return [ReleaseInfo(**release) for release in self._json("GET", "/releases")]

    def order_release(
        self, name: str, most_bytes: int, from_release: str | None = None
    ) -> OrderInfo:
        """As `release` does for a small one, but without waiting."""
        body = without_none(name=name, most_bytes=most_bytes, from_release=from_release)
        return OrderInfo(**self._json("POST", "/releases", body, repeatable=False))

    def wait_for_release(
        self, name: str, on_pending: Callable[[OrderInfo], object] | None = None
    ) -> ReleaseInfo:
        """Wait until an ordered release is ready.

        Args:
            name: The order's.
            on_pending: Is given the order at each look. It may raise an error to end the wait.

        Raises:
            ServiceError: If the order has failed, or was cancelled.
        """
        while order := next((one for one in self.orders() if one.name == name), None):
            if order.state == "failed":
                raise ServiceError(f"release {name} could not be made: {order.reason}")
            if on_pending:
                on_pending(order)
            time.sleep(POLL_SECONDS)
        for release in self.releases():
            if release.name == name:
                return release
        raise ServiceError(f"release {name} is not on order; it may have been cancelled")

    def orders(self) -> list[OrderInfo]:
        """The small releases that are pending or have failed, oldest first."""
        return [OrderInfo(**order) for order in self._json("GET", "/orders")]

    def retry_order(self, name: str) -> OrderInfo:
        """Try a failed order again, with the clone as it was when it was first ordered."""
        path = f"/orders/{path_segment(name)}/retry"
        return OrderInfo(**self._json("POST", path, repeatable=False))

    def cancel_order(self, name: str) -> None:
        """Drop a pending or failed order, and free its name."""
        self.client.request("DELETE", f"{self.path}/orders/{path_segment(name)}", repeatable=False)
