"""Everything that is wrong once a run has come to rest."""

import asyncio
from contextlib import suppress

from chaos.installation import ANSWER_TIMEOUT_S, CALL_DEADLINE_S, CALL_TIMEOUT_S, STATEFUL, patiently
from chaos.load import TOO_LATE, UNANSWERED
from integration.kafka import read_topic
from integration.scenario import settle
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.events import PaymentEvent

_STALLED_AFTER_S = 150
# Long enough for a call that was sent once too often to show.
_STAYS_RIGHT_S = CALL_DEADLINE_S + CALL_TIMEOUT_S + 10
# These say that Razorpay is failing and that the call is being retried, and the health check counts them.
# They ask nobody to step in.
_PASSING_ALERTS = ("gateway_call_failing", "gateway_outage", "health_check_failed")


async def discrepancies(run, notified):
    load = run.load
    orders, books = await settle(run.client, load, run.accounts, _STALLED_AFTER_S, _STAYS_RIGHT_S, look_every_s=10)
    events, altered = await asyncio.to_thread(_read_events, run)
    return [
        *(f"{order_id}: {'; '.join(faults)}" for order_id, faults in orders.items()),
        *(f"{story.id}: {story.refusal or 'never ended'}" for story in load.stories if not story.ended),
        *(f"the account {account} {fault}" for account, fault in books.items()),
        *(f"event {identity} was repeated with other content" for identity in altered),
        *_wrong_timeouts(load, events.values()),
        *await _wrong_notices(events.keys(), notified),
        *_wrong_alerts(await run.client.alerts(), run.unreadable),
        *(f"not survived: {fault}" for fault in run.not_survived),
        *(f"unplanned exit of {exit_}" for exit_ in run.installation.unplanned_exits),
    ]


def _read_events(run):
    planted = {(partition, offset) for topic, _, partition, offset in run.unreadable if topic is topics.PAYMENT_EVENTS}
    decoder, events, altered = Decoder(PaymentEvent), {}, []
    for message in read_topic(run.cluster.settings, topics.PAYMENT_EVENTS):
        if (message.partition(), message.offset()) not in planted:
            event = decoder.decode(message.value())
            if events.setdefault((event.key, event.sequence), event) != event:
                altered.append((event.key, event.sequence))
    return events, altered


def _wrong_timeouts(load, events):
    """The judge expects a refund for an order that timed out, so it must really have had its time."""
    canceled_at = {e.key: e.at_ms / 1000 for e in events if e.name == "order_canceled" and e.details["by"] == "system"}
    for story in load.stories:
        ending = load.endings[story.id]
        if (ending in (UNANSWERED, TOO_LATE)) != (story.id in canceled_at):
            yield f"{story.id}: was {ending}, but {'did' if story.id in canceled_at else 'did not'} time out"
        elif story.id in canceled_at and canceled_at[story.id] < story.sent_at["pay"] + ANSWER_TIMEOUT_S:
            yield f"{story.id}: timed out early"


async def _wrong_notices(identities, notified):
    async def missing():
        return len(identities - notified())

    with suppress(AssertionError):  # each is named below
        await patiently(missing, lambda count: count == 0, every_s=3)
    received = notified()
    return [
        *(f"event {identity} never reached the platform" for identity in sorted(identities - received)),
        *(f"event {identity} reached the platform, but is not in Kafka" for identity in sorted(received - identities)),
    ]


def _wrong_alerts(alerts, unreadable):
    """Each unreadable record that a worker or the ledger meets must be reported by its place, and nothing else may."""
    unexplained = [alert for alert in alerts if alert["name"] not in _PASSING_ALERTS]
    for topic, _, partition, offset in unreadable:
        words = (topic.name, f"partition {partition}, offset {offset}")
        reports = [alert for alert in unexplained if all(word in alert["message"] for word in words)]
        unexplained = [alert for alert in unexplained if alert not in reports]
        # `event-alerts` is read only to push to admins, and the run has no push channel.
        is_read = topic is not topics.EVENT_ALERTS and {*topic.readers} & {*STATEFUL, "ledger"}
        if not reports and topic.config["cleanup.policy"] == "delete" and is_read:
            yield f"the unreadable record in {' '.join(words)} raised no alert"
    for alert in unexplained:
        yield f"{alert['key']}: alert {alert['name']}: {alert['message']}"
