"""One session, call by call and message by message. Replayed on demand, it sums to its facts."""

from collections.abc import Sequence

from ..hermes.providers import provider_name
from ..hermes.records import REVIEW_TASK
from ..model import Basis, Counters, Usage
from ..replay import categories
from ..replay.cache import cache_loss
from ..replay.categories import Label
from ..replay.prices import Charge
from ..replay.replay import Cost, Replay, split_bill
from ..replay.spends import Spend, money_of
from ..replay.transcript import Item
from ..shares import apportion
from .replays import Replayed
from .selecting import Sum, window_of
from .views import UNDATED, CallRow, MessageRow, Scope

_FIXED_ROLE = "system"
Group = list[Item]  # a message's part and its copies


def message_rows(replayed: Replayed, scope: Scope) -> list[MessageRow]:
    """The fixed parts and other sums first, then the messages in order."""
    replay, window = replayed.replay, window_of(scope)

    def selected(at: float | None, model: str) -> bool:
        if at is None:
            return (
                scope.day in (None, UNDATED) and window.since < 0 and scope.model in (None, model)
            )
        return window.since <= at < window.until and scope.model in (None, model)

    spends = [
        spend
        for spend in replayed.spends()
        if selected(spend.at, spend.bill.model)
        and scope.task in (None, spend.bill.task)
        and scope.provider in (None, provider_name(spend.bill.provider, spend.bill.address))
    ]
    calls = [k for k, slot in enumerate(replay.slots) if selected(slot.at, slot.model)]
    span = (calls[0], calls[-1] + 1) if calls else (0, 0)
    groups = _groups(replay)
    rows: list[MessageRow] = []
    for label, sums in _sums_by_label(spends).items():
        if scope.category in (None, label.category) and scope.subject in (None, *label[1:]):
            if label in groups:
                rows += _share_out(replayed, label, sums, groups[label], span)
            else:
                rows.append(_whole(replayed, label, sums, span))
    order = {category: place for place, category in enumerate(categories.CATEGORIES)}
    return sorted(rows, key=lambda row: (row.message or 0, order[row.category]))


def call_rows(replayed: Replayed, messages: Sequence[MessageRow]) -> list[CallRow]:
    replay, transcript = replayed.replay, replayed.replay.transcript
    added: dict[int, list[MessageRow]] = {}
    for message in messages:
        if message.sent:
            added.setdefault(message.first_call, []).append(message)
    reviewed, billed = _reviewed_calls(replayed), billed_by_slot(replayed)
    rows = []
    for index, (slot, context) in enumerate(zip(replay.slots, _contexts(replayed), strict=True)):
        call = transcript.calls[index] if slot.stored else None
        row = billed[id(slot)].row(
            CallRow,
            name=f"call {index + 1}",
            index=index,
            at=slot.at,
            model=slot.model,
            message=call and call.message,
            context={},
            added=added.get(index, []),
            compacted=bool(call and call.compacted),
            cache_loss=cache_loss(transcript, replay.slots, index),
            reviewed=index in reviewed,
        )
        shares = apportion(row.prompt, [max(0, tokens) for tokens in context.values()])
        row.context = {name: n for name, n in zip(context, shares, strict=True) if n}
        if row.tokens or call:
            rows.append(row)
    return rows


def _reviewed_calls(replayed: Replayed) -> set[int]:
    """Those that a background review followed."""
    if any(bill.task == REVIEW_TASK for bill in replayed.replay.session.side):
        return {after for after, _ in replayed.due}
    return {review.after for review in replayed.reviews()}


def billed_by_slot(replayed: Replayed) -> dict[int, Sum]:
    """By the slot's `id()`."""
    billed = {}
    for leg in replayed.replay.legs:
        bills = split_bill(leg.bill, [[slot] for slot in leg.slots])
        for slot, bill, money in zip(leg.slots, bills, money_of(leg.charge, bills), strict=True):
            basis = Basis.BILLED if slot.metered else Basis.ESTIMATED
            billed[id(slot)] = _sum(bill, leg.charge, sum(money), basis)
    return billed


def _contexts(replayed: Replayed) -> list[dict[str, float]]:
    replay = replayed.replay
    overhead, system = replayed.fixed_shares
    changes: dict[int, list[tuple[str, float]]] = {}
    for item in replay.transcript.items:
        category, size = replay.transcript.labels[item.label].category, replay.size(item)
        changes.setdefault(item.enter, []).append((category, size))
        changes.setdefault(replay.leaves(item), []).append((category, -size))
    live, contexts = dict.fromkeys(categories.CATEGORIES, 0.0), []
    for index, slot in enumerate(replay.slots):
        for category, size in changes.get(index, ()):
            live[category] += size
        context = {category: size * slot.unit for category, size in live.items()}
        for shares, tokens in ((overhead, slot.overhead), (system, slot.system)):
            for label, share in shares:
                context[label.category] += tokens * share
        context[categories.UNATTRIBUTED] = slot.unexplained
        if slot.parts:
            context = dict.fromkeys(context, 0.0)
            for label, (tokens, _) in slot.parts.items():
                context[label.category] += tokens
        contexts.append(context)
    return contexts


def _sum(part: Counters, charge: Charge, nano: int, basis: Basis) -> Sum:
    return Sum(charge.book(part, nano), basis, charge.pricing if charge.spends else 0)


def _sums_by_label(spends: Sequence[Spend]) -> dict[Label, Sum]:
    found: dict[Label, Sum] = {}
    for spend in spends:
        for fact in spend.facts:
            part = _sum(fact, spend.charge, fact.nano, fact.basis)
            found[fact.label] = found[fact.label].plus(part) if fact.label in found else part
    return found


def _groups(replay: Replay) -> dict[Label, list[Group]]:
    groups: dict[Label, dict[int, Group]] = {}
    for item in replay.transcript.items:
        same = groups.setdefault(replay.transcript.labels[item.label], {})
        same.setdefault(item.origin if item.origin in same else item.message, []).append(item)
    return {label: list(same.values()) for label, same in groups.items()}


def _share_out(
    replayed: Replayed, label: Label, sums: Sum, groups: list[Group], span: tuple[int, int]
) -> list[MessageRow]:
    replay, (start, stop) = replayed.replay, span
    groups = [
        group
        for group in groups
        if (group[0].enter < stop or stop == len(replay.slots))
        and max(replay.leaves(group[-1]), group[-1].enter + 1) > start
    ] or groups
    costs = [
        Cost(*map(sum, zip(*(replay.carried(item, start, stop) for item in group), strict=True)))
        for group in groups
    ]
    rows = []
    for group, usage in zip(groups, _split(sums.usage, costs), strict=True):
        first = group[0]
        carried = sum(max(0, min(stop, replay.leaves(i)) - max(start, i.enter)) for i in group)
        row = _row(replayed, label, sums._replace(usage=usage), first.message, first.role)
        row.at, row.chars, row.own_tokens = first.at or None, first.chars, replay.own_tokens(first)
        row.sent, row.first_call = carried, first.enter
        row.tool_call_id = first.use.call_id if first.use else None
        rows.append(row)
    return rows


def _split(whole: Usage, costs: Sequence[Cost]) -> list[Usage]:
    """A label's prompt tokens and money, in proportion to what each of its messages cost."""
    uncached = [max(0, cost.tokens - cost.read) for cost in costs]
    fresh = apportion(whole.input + whole.cache_write, uncached)
    reads = apportion(whole.cache_read, [cost.read for cost in costs])
    writes = apportion(whole.cache_write, fresh)
    parts = [
        Usage(input=sent - written, cache_read=read, cache_write=written)
        for sent, read, written in zip(fresh, reads, writes, strict=True)
    ]
    tokens = [part.tokens for part in parts]
    for name in ("nano", "included_nano", "unpriced_tokens", "included_tokens"):
        if (total := getattr(whole, name)) is not None:
            weights = [cost.nano for cost in costs] if name == "nano" and total else tokens
            for part, share in zip(parts, apportion(total, weights), strict=True):
                setattr(part, name, share)
    return parts


def _whole(replayed: Replayed, label: Label, sums: Sum, span: tuple[int, int]) -> MessageRow:
    """A label that no stored message stands behind."""
    replay = replayed.replay
    row = _row(replayed, label, sums, None, _FIXED_ROLE)
    row.at, row.own_tokens = replay.session.started_at, row.tokens
    if label.category in categories.FIXED:
        row.sent = round(sum(slot.count for slot in replay.slots[span[0] : span[1]]))
        row.own_tokens = round(row.tokens / (row.sent or 1))
        row.chars = sum(
            i.chars for i in replay.transcript.fixed if replay.transcript.labels[i.label] == label
        )
    return row


def _row(replayed: Replayed, label: Label, sums: Sum, message: int | None, role: str) -> MessageRow:
    return sums.row(
        MessageRow,
        name=label.subject,
        session=replayed.ref,
        message=message,
        role=role,
        category=label.category,
        subject=label.subject,
    )
