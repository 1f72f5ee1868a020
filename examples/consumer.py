"""Prints each payment event once. It needs only `pip install confluent-kafka fastavro` and the .avsc files.

usage: consumer.py BOOTSTRAP_SERVERS SCHEMA_FOLDER [TOPIC_PREFIX]
"""

import json
import sys
from io import BytesIO
from pathlib import Path

from confluent_kafka import Consumer, KafkaException
from fastavro import schemaless_reader
from fastavro.schema import fingerprint, to_parsing_canonical_form


def main(servers: str, folder: str, prefix: str = "splitroute") -> None:
    schemas = {}
    for path in Path(folder).glob("PaymentEvent.*.avsc"):
        schema = json.loads(path.read_text())
        schemas[b"\xc3\x01" + bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))] = schema

    config = {"bootstrap.servers": servers, "group.id": f"{prefix}.platform.example", "auto.offset.reset": "earliest"}
    consumer = Consumer(config | {"enable.auto.offset.store": False})
    consumer.subscribe([f"{prefix}.payment-events"])
    # A real consumer keeps this in its database, in the same transaction as what the event makes it do.
    last_sequences: dict[str, int] = {}
    try:
        while True:
            if (message := consumer.poll(1)) is None:
                continue
            if message.error():
                raise KafkaException(message.error())
            head, body = message.value()[:10], message.value()[10:]
            if head not in schemas:
                sys.exit(f"No schema in {folder} starts a record with {head.hex()}: add the new release's.")
            event = schemaless_reader(BytesIO(body), schemas[head])
            if event["sequence"] > last_sequences.get(event["key"], 0):
                print(event["key"], event["sequence"], event["name"], event["amount_paise"], flush=True)
                last_sequences[event["key"]] = event["sequence"]
            consumer.store_offsets(message)
    finally:
        consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
