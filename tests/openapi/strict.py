"""The published document leaves room for later fields and codes. Tests leave none."""


def closed(value):
    if isinstance(value, list):
        return [closed(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: closed(item) for key, item in value.items()}
    if "x-extensible-enum" in copy:
        copy["enum"] = copy.pop("x-extensible-enum")
    return {"additionalProperties": False} | copy if "properties" in copy else copy


def operations(document):
    return {
        operation["operationId"]: (method.upper(), path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }
