from splitroute_common.payees import PayeeDirectory
from splitroute_common.settings import KafkaSettings
from splitroute_schemas.events import PayeeAccount
from splitroute_stack.ports import free_port


def account(kind, payee_id, version, vendor_id):
    standing = {"approved": True, "open": True, "status": "active"}
    return PayeeAccount(kind=kind, id=payee_id, version=version, name="", vendor_id=vendor_id, updated_ms=0, **standing)


async def test_a_restaurant_is_listed_once_under_its_latest_vendor(host):
    directory = PayeeDirectory(host, KafkaSettings(kafka_bootstrap_servers=f"127.0.0.1:{free_port()}"))
    for told in (
        ("restaurant", "kept", 1, "first"),
        ("restaurant", "kept", 2, "first"),
        ("restaurant", "sold", 1, "first"),
        ("restaurant", "sold", 3, "second"),
        ("restaurant", "sold", 2, "first"),
        ("restaurant", "freed", 1, "second"),
        ("restaurant", "freed", 2, ""),
        ("driver", "7", 1, "first"),
    ):
        directory.learn(account(*told))

    assert [directory.restaurant_ids_of(vendor) for vendor in ("first", "second", "")] == [["kept"], ["sold"], []]
