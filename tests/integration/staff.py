"""Members of staff, made straight in an installation's database."""

from datetime import timedelta

from splitroute_api.staff.tokens import StaffTokens
from splitroute_api.staff.users import Users
from splitroute_common.database import connect
from splitroute_common.keyring import Keyring
from splitroute_common.settings import DatabaseSettings, EncryptionSettings


async def staff_token(environment, role, username=None):
    """A new token of a user who is made on first use, and named after the role unless a username is given."""
    username = username or role
    keyring = Keyring(EncryptionSettings(encryption_keys=environment["SPLITROUTE_ENCRYPTION_KEYS"]))
    async with connect(DatabaseSettings(database_url=environment["SPLITROUTE_DATABASE_URL"])) as database:
        users = Users(database, keyring)
        if await users.find(username) is None:
            await users.add(username, f"{username}@example.com", role, None)
        return (await StaffTokens(database, keyring).issue(username, "personal", timedelta(days=1))).token
