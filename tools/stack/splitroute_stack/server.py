"""What the local Kafka and PostgreSQL have in common."""

from abc import ABC, abstractmethod

from splitroute_stack.process import Process

START_TIMEOUT_S = 180


class LocalServer(ABC):
    process: Process
    ready_line: str

    def start(self) -> None:
        """Return once the server takes requests."""
        self.launch()
        self.wait_until_ready()

    @abstractmethod
    def launch(self) -> None:
        """The first half of `start`, for a caller that has other servers to start meanwhile."""

    def wait_until_ready(self) -> None:
        try:
            self.process.wait_for_log(self.ready_line, START_TIMEOUT_S)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.process.stop()
