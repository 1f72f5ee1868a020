"""Razorpay's four onboarding calls, corrections to what they sent, and keeping in step with the account afterwards."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from splitroute_engine import work
from splitroute_engine.payee import bank_change
from splitroute_engine.payee.standing import correction_is_due, has_our_bank
from splitroute_engine.payee.state import Payee
from splitroute_engine.turn import Refusal, Turn
from splitroute_engine.work import Need
from splitroute_schemas.calls import (
    CallResult,
    CorrectKyc,
    CreateAccount,
    CreateStakeholder,
    FetchAccount,
    RequestProduct,
    SetBank,
)
from splitroute_schemas.commands import PutPayee, RetryOnboarding
from splitroute_schemas.facts import AccountFact
from splitroute_schemas.news import GatewayNews
from splitroute_schemas.policy import DAY_MS, HOUR_MS

_CREATE_ACCOUNT = "create_account"
_ADOPT_ACCOUNT = "adopt_account"
_REQUEST_PRODUCT = "request_product"
_CORRECT_KYC = "correct_kyc"
_SET_BANK = "set_bank"
_FOLLOW_CUE = "follow_cue"
_WATCH = "watch_account"


def put(turn: Turn[Payee], command: PutPayee) -> None:
    payee, details, before = turn.state, command.details, turn.state.details
    if payee.account_id and details.adopt_account_id not in ("", payee.account_id):
        message = "the payee already has another Razorpay account"
        raise Refusal("ACCOUNT_CHANGE_REFUSED", message, "razorpay_account_id")
    if payee.was_active:
        bank_change.request(turn, command)
    if payee.account_id and details.adopt_product_id and not payee.product_id:
        payee.product_id = details.adopt_product_id  # from Razorpay's dashboard, after its answer was lost
    if payee.account_id:
        details = replace(details, adopt_account_id=before.adopt_account_id)
    if payee.was_active:
        name = details.name or before.name
        details = replace(details, name=name, bank_ref=before.bank_ref, bank_last4=before.bank_last4)
    # A call in flight may yet change what Razorpay holds, so even a return to earlier details must be sent.
    if details.profile_ref != before.profile_ref:
        payee.sent_profile_ref = ""
    if details.bank_ref != before.bank_ref:
        payee.sent_bank_ref = ""
    if payee.sequence == 0 or details != before:
        payee.details, payee.policy, payee.refusal = details, command.policy, ""
        turn.emit("payee_changed" if payee.sequence else "payee_registered")


def retry(turn: Turn[Payee], _: RetryOnboarding) -> None:
    payee = turn.state
    payee.refusal = ""
    payee.cues += 1
    if payee.activation_status == "needs_clarification":
        payee.sent_bank_ref = ""  # sending the bank details again makes Razorpay check them again
    work.hasten(turn)
    turn.emit("onboarding_retried")


def concerns(payee: Payee, news: GatewayNews) -> bool:
    return payee.account_id in news.owner_ids()


def apply_webhook(turn: Turn[Payee], news: GatewayNews) -> None:
    payee = turn.state
    payee.cues += 1
    for fact in news.accounts:
        if fact.product_id and not payee.product_id:
            # A lost reply to the product request can be made good in no other way, if a repeat is refused.
            payee.product_id, payee.refusal = fact.product_id, ""


def apply_result(turn: Turn[Payee], result: CallResult) -> None:
    payee = turn.state
    poll_ms_max = DAY_MS if _is_in_order(payee) else HOUR_MS
    concluded = work.conclude(turn, result, payee.policy.timing, poll_ms_max)
    if concluded is None:
        return
    payee.last_error = result.error
    if concluded.kind == bank_change.SEND:
        bank_change.concluded(turn, result)
    elif result.outcome == "refused" and concluded.kind not in (_WATCH, _FOLLOW_CUE):
        payee.refusal = result.error
    for fact in result.accounts:
        _observe(turn, fact, concluded.kind)
    if result.outcome != "done":
        return
    if concluded.kind in (_CREATE_ACCOUNT, _CORRECT_KYC):
        payee.sent_profile_ref = concluded.subject
    elif concluded.kind == _SET_BANK:
        payee.sent_bank_ref = concluded.subject
    elif concluded.kind == _FOLLOW_CUE:
        payee.cues_followed = int(concluded.subject)


def needs(payee: Payee) -> Iterator[Need]:
    fetch = partial(FetchAccount, account_id=payee.account_id, product_id=payee.product_id)
    if step := _correction(payee) or _next_step(payee) or bank_change.need(payee):
        yield step
    elif payee.product_id and payee.cues > payee.cues_followed:
        yield Need(_FOLLOW_CUE, str(payee.cues), fetch)
    elif payee.product_id:
        delay_ms = DAY_MS if _is_in_order(payee) else payee.policy.timing.first_poll_ms
        yield Need(_WATCH, f"{payee.activation_status} {payee.suspended}", fetch, delay_ms=delay_ms)


def _is_in_order(payee: Payee) -> bool:
    return payee.activation_status == "activated" and not payee.suspended


def _correction(payee: Payee) -> Need | None:
    # The product's id comes only in the answer to its request, so that call is never abandoned.
    requesting = not payee.product_id and any(w.kind == _REQUEST_PRODUCT and w.dispatch_id for w in payee.work)
    if payee.refusal or requesting or not correction_is_due(payee):
        return None
    correct = partial(
        CorrectKyc,
        account_id=payee.account_id,
        stakeholder_id=payee.stakeholder_id,
        product_id=payee.product_id,
        profile_ref=payee.details.profile_ref,
    )
    return Need(_CORRECT_KYC, payee.details.profile_ref, correct)


def _next_step(payee: Payee) -> Need | None:
    details, account_id = payee.details, payee.account_id
    creating = next((w for w in payee.work if w.kind == _CREATE_ACCOUNT and (w.dispatch_id or w.ever_unknown)), None)
    if payee.refusal or payee.was_active:
        return None
    if not account_id and creating:
        # The account may exist, and only the same email will find it. Newer details must not open a second.
        return Need(_CREATE_ACCOUNT, creating.subject, partial(CreateAccount, profile_ref=creating.subject))
    if details.problem or not details.approved:
        return None
    profile_ref = details.profile_ref
    if not account_id and details.adopt_account_id:
        adopt = partial(FetchAccount, account_id=details.adopt_account_id, product_id=details.adopt_product_id)
        return Need(_ADOPT_ACCOUNT, f"{details.adopt_account_id} {details.adopt_product_id}", adopt)
    if not account_id:
        return Need(_CREATE_ACCOUNT, profile_ref, partial(CreateAccount, profile_ref=profile_ref))
    if not payee.stakeholder_id and not details.adopt_account_id:
        create = partial(CreateStakeholder, account_id=account_id, profile_ref=profile_ref)
        return Need("create_stakeholder", profile_ref, create)
    if not payee.product_id:
        return Need(_REQUEST_PRODUCT, account_id, partial(RequestProduct, account_id=account_id))
    if not has_our_bank(payee) and payee.activation_status != "under_review":
        set_bank = partial(SetBank, account_id=account_id, product_id=payee.product_id, profile_ref=profile_ref)
        return Need(_SET_BANK, details.bank_ref, set_bank)
    return None


def _observe(turn: Turn[Payee], fact: AccountFact, kind: str) -> None:
    payee = turn.state
    if not payee.account_id:
        payee.account_id = fact.id
        if kind == _CREATE_ACCOUNT:
            payee.usable_from_ms = turn.now_ms + payee.policy.cooling_ms
            payee.details = replace(payee.details, adopt_account_id="")
        turn.emit("account_created" if kind == _CREATE_ACCOUNT else "account_adopted", reference=fact.id)
    if kind in (_ADOPT_ACCOUNT, _FOLLOW_CUE, _WATCH):  # the others do not read the account
        payee.suspended = fact.suspended
    payee.stakeholder_id = payee.stakeholder_id or fact.stakeholder_id
    if fact.product_id:
        payee.product_id = fact.product_id
        payee.activation_status, payee.requirements = fact.activation_status, fact.requirements
    if payee.was_active and _is_in_order(payee):
        payee.refusal = ""  # of a correction that Razorpay no longer needs
