"""Whether two accounts can be taken for two people."""

from datetime import datetime, timedelta

from splitroute_api.access.rules import Principal
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database

_SOMEONE_BEHIND_BOTH = """
WITH RECURSIVE behind (account, person) AS (
    SELECT account, account FROM (SELECT unnest($1::text[]) COLLATE "C" AS account) given
    UNION
    SELECT account, sponsor FROM behind JOIN sponsorships ON subject = person WHERE at > $2
)
SELECT person FROM behind GROUP BY person HAVING count(*) > 1 ORDER BY person
"""


class SecondPerson:
    """Whoever makes a user or a key, or sets a password, could act as it, and so counts as it for a while.

    The tie has to lapse, because the first admin makes everyone. The wait is for others to notice a made-up colleague.
    """

    def __init__(self, database: Database, wait: timedelta) -> None:
        self._database = database
        self._wait = wait

    async def sponsor(self, sponsor: Principal, subject: str) -> None:
        await self._database.fetch("INSERT INTO sponsorships (subject, sponsor) VALUES ($1, $2)", subject, sponsor.id)

    async def objection(self, approver: str, requester: str, requested_at: datetime) -> Refusal | None:
        if approver == requester:
            return Refusal(403, "SECOND_PERSON_NEEDED", "Whoever asked for this cannot approve it")
        behind = await self._database.fetch(_SOMEONE_BEHIND_BOTH, [approver, requester], requested_at - self._wait)
        if not behind:
            return None
        reason = f"{behind[0]['person']} has lately made one of your two accounts or set its password"
        return Refusal(403, "SECOND_PERSON_NEEDED", f"You count as the same person as {requester}, because {reason}")
