"""RocksDB, in the same memory however many partitions and keys a process has."""

from pathlib import Path
from typing import ClassVar
from weakref import WeakKeyDictionary

import rocksdict

_BLOCK_CACHE = rocksdict.Cache(4 << 20)
_WRITE_BUFFERS_BYTES_MAX = 5 << 20
_WRITE_BUFFER_BYTES_MAX = 2 << 20


def open_database(path: Path) -> rocksdict.Rdict:
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_write_buffer_size(_WRITE_BUFFER_BYTES_MAX)
    options.set_arena_block_size(64 << 10)
    # With so small a buffer, leveled compaction would rewrite most of the store after every few flushes.
    options.set_compaction_style(rocksdict.DBCompactionStyle.universal())
    options.set_level_zero_file_num_compaction_trigger(8)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_compaction_readahead_size(128 << 10)  # for each file that is merged
    options.set_writable_file_max_buffer_size(64 << 10)
    options.set_max_open_files(256)
    options.set_keep_log_file_num(2)
    table = rocksdict.BlockBasedOptions()
    table.set_block_size(16 << 10)  # states are much alike, so they compress better together
    table.set_bloom_filter(10, False)
    # Indexes and filters grow with every key kept, so they are read in pieces, through the cache.
    table.set_index_type(rocksdict.BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_block_cache(_BLOCK_CACHE)
    options.set_block_based_table_factory(table)
    path.mkdir(parents=True, exist_ok=True)
    return rocksdict.Rdict(str(path), options)


class WriteBuffer:
    """When the process's buffers together pass their limit, the fullest goes to disk.

    RocksDB's own manager flushes whichever is written next, however little it holds.
    """

    _bytes_of: ClassVar = WeakKeyDictionary["WriteBuffer", int]()

    def __init__(self, database: rocksdict.Rdict) -> None:
        self._database = database

    def grew(self) -> None:
        bytes_of = self._bytes_of
        bytes_of[self] = self._database.property_int_value("rocksdb.cur-size-active-mem-table") or 0
        while sum(bytes_of.values()) > _WRITE_BUFFERS_BYTES_MAX:
            max(bytes_of, key=bytes_of.__getitem__).flush()

    def flush(self) -> None:
        self._bytes_of.pop(self, None)
        self._database.flush(wait=False)

    def close(self) -> None:
        self._bytes_of.pop(self, None)
