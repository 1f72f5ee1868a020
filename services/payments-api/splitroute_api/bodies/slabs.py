"""A table of handling fees, as it is put and as it is shown."""

from decimal import Decimal

import msgspec

from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import AMOUNT_PAISE_MAX, TotalPaise
from splitroute_api.bodies.percents import NULL, percent, rate_ppm
from splitroute_api.refusal import invalid
from splitroute_schemas.policy import Slab

SLABS_MAX = 100


class SlabBody(Body, kw_only=True):
    from_paise: TotalPaise
    to_paise: TotalPaise | None = None
    flat_paise: TotalPaise | None = None
    percent: msgspec.Raw = NULL  # as it was written, so that it never passes through a float


class SlabsBody(Body):
    slabs: list[SlabBody]


SLABS = msgspec.json.Decoder(SlabsBody)


def slabs_of(body: SlabsBody) -> list[Slab]:
    """They may come in any order. A refusal names a slab by its place in the request."""
    if len(body.slabs) > SLABS_MAX:
        raise invalid("slabs", f"must hold at most {SLABS_MAX} slabs")
    rising = sorted(((f"slabs[{n}]", slab) for n, slab in enumerate(body.slabs)), key=lambda pair: pair[1].from_paise)
    _check_continuous(rising)
    return [_charge(name, slab) for name, slab in rising]


def shown(slabs: list[Slab]) -> list[dict[str, int | Decimal | None]]:
    ends = [*(slab.from_paise for slab in slabs[1:]), None]
    return [
        {
            "from_paise": slab.from_paise,
            "to_paise": end,
            "flat_paise": None if slab.rate_ppm else slab.flat_paise,
            "percent": percent(slab.rate_ppm) if slab.rate_ppm else None,
        }
        for slab, end in zip(slabs, ends, strict=False)
    ]


def _check_continuous(rising: list[tuple[str, SlabBody]]) -> None:
    previous = ""
    covered_paise: int | None = 0
    for name, slab in rising:
        if not previous and slab.from_paise:
            raise invalid(f"{name}.from_paise", "must be 0, since it is the lowest slab")
        if covered_paise is None:
            raise invalid(f"{previous}.to_paise", f"is missing, so it overlaps {name}: only the last slab has no end")
        if slab.from_paise != covered_paise:
            fault = "leaves a gap after" if slab.from_paise > covered_paise else "overlaps"
            raise invalid(f"{name}.from_paise", f"{fault} {previous}: it must equal that slab's to_paise")
        if slab.to_paise is not None and slab.to_paise <= slab.from_paise:
            raise invalid(f"{name}.to_paise", "must be more than from_paise")
        previous, covered_paise = name, slab.to_paise
    if previous and covered_paise is not None:
        raise invalid(f"{previous}.to_paise", "must be null, since the last slab has no end")


def _charge(name: str, slab: SlabBody) -> Slab:
    if (slab.flat_paise is None) == (slab.percent == NULL):
        raise invalid(name, "must have either flat_paise or percent")
    if slab.flat_paise is None:
        return Slab(from_paise=slab.from_paise, rate_ppm=rate_ppm(slab.percent, f"{name}.percent"))
    if slab.flat_paise > AMOUNT_PAISE_MAX:
        raise invalid(f"{name}.flat_paise", f"must be at most {AMOUNT_PAISE_MAX}")
    return Slab(from_paise=slab.from_paise, flat_paise=slab.flat_paise)
