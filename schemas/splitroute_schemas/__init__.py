"""The topics and the Avro schemas of what they carry."""
