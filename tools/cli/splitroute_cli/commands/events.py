"""Looking at what is on a topic."""

import click

from splitroute_cli.reporting import help_examples


@click.group()
def events() -> None:
    """Look at what is on a topic."""


@events.command(epilog=help_examples("events tail --key 1042", "events tail wallet-credits --follow"))
@click.argument("topic", default="payment-events")
@click.option(
    "-n", "--last", type=click.IntRange(0, 100_000), help="Start this many records before the end.  [default: 20]"
)
@click.option("--from-start", is_flag=True, help="Start at the oldest record. The default with --key.")
@click.option("--key", help="Only this order's id, or a payee such as drivers/7.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing records as they come.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object on each line.")
def tail(topic: str, last: int | None, from_start: bool, key: str | None, follow: bool, as_json: bool) -> None:
    """Print the records of TOPIC, which is payment-events unless another is named."""
    from splitroute_cli.tail import reading, showing
    from splitroute_common.settings import KafkaSettings, load

    if from_start and last is not None:
        raise click.UsageError("give --from-start or --last, not both")
    if key is not None and not (key := key.strip()):
        raise click.BadParameter("it is empty", param_hint="--key")
    if last is None and not (from_start or key):
        last = 20
    settings = load(KafkaSettings)
    by_name = {each.name: each for each in showing.SHOWN}
    found = by_name.get(topic.strip().removeprefix(f"{settings.topic_prefix}.").lower())
    if found is None:
        raise click.BadParameter(f"choose from {', '.join(by_name)}", param_hint="TOPIC")
    for message in reading.messages(settings, found, last=last, key=key.encode() if key else None, follow=follow):
        shown = showing.shown(found, message)
        click.echo(showing.as_json(shown) if as_json else showing.as_text(shown))


COMMANDS = (events,)
