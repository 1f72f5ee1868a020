"""Things that fall due, earliest first."""

import heapq

import msgspec


class Agenda(msgspec.Struct):
    """A heap of names. Adding a name again moves it, and outdated entries are dropped when they reach the top."""

    heap: list[tuple[float, int, str]] = []
    tickets: dict[str, int] = {}
    tickets_issued: int = 0

    def __len__(self) -> int:
        return len(self.tickets)

    def add(self, name: str, due_at: float) -> None:
        self.tickets_issued += 1
        self.tickets[name] = self.tickets_issued
        heapq.heappush(self.heap, (due_at, self.tickets_issued, name))

    def cancel(self, name: str) -> None:
        self.tickets.pop(name, None)

    def next_due(self) -> float | None:
        while self.heap:
            due_at, ticket, name = self.heap[0]
            if self.tickets.get(name) == ticket:
                return due_at
            heapq.heappop(self.heap)
        return None

    def pop_due(self, now: float) -> tuple[float, str] | None:
        due_at = self.next_due()
        if due_at is None or due_at > now:
            return None
        name = heapq.heappop(self.heap)[2]
        del self.tickets[name]
        return due_at, name
