"""Gives each message its place among the outputs of the partition that sends it."""

from splitroute_schemas.messages import Message


class Postmark:
    """One for each run through a partition. A resume applies many inputs at one offset, so the index runs on."""

    def __init__(self, partition: int) -> None:
        self._partition = partition
        self._offset = self._index = -1

    def stamp(self, message: Message, offset: int) -> None:
        self._offset, self._index = offset, self._index + 1 if offset == self._offset else 0
        message.partition, message.offset, message.index = self._partition, offset, self._index
