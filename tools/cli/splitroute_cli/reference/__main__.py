from pathlib import Path

from splitroute_cli.reference import asyncapi, markdown, openapi

GENERATED = {"docs/topics.md": markdown.page, "docs/asyncapi.yaml": asyncapi.document}

if __name__ == "__main__":
    for name, generate in (GENERATED | {"docs/openapi.json": openapi.document}).items():
        Path(name).write_text(generate())
