"""Checks that the history of a list, or of a sequence, is linearizable.

Every element is unique, so the final list gives the order of all the writes. No search is needed,
and a write whose outcome is unknown has happened exactly if its element is there.
"""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    began: float
    ended: float  # This is infinite if the client got no answer.
    element: str = None  # A write adds this element.
    seen: tuple = None  # A read returned this list, or a compare-and-swap expected it.
    was_refused: bool = False


def find_fault_in_list(calls, final):
    """Returns why the calls could not have run one at a time, or None."""
    places = {element: index for index, element in enumerate(final)}
    writes = {call.element: call for call in calls if call.element is not None}
    if len(places) != len(final) or not places.keys() <= writes.keys():
        return "the list has an element twice, or one that nobody wrote"
    ranked = []
    for call in calls:
        if call.seen is not None and call.seen != final[: len(call.seen)]:
            return f"a client saw a list that was later lost: {call}"
        if call.element is None:
            ranked.append((call, 2 * len(call.seen)))
        elif call.element in places:
            is_stale = call.seen is not None and places[call.element] != len(call.seen)
            if call.was_refused or is_stale:
                return f"a write should have failed: {call}"
            ranked.append((call, 2 * places[call.element] + 1))
        elif not call.was_refused and call.ended != math.inf:
            return f"an acknowledged write is lost: {call}"
    return find_fault_in_order(ranked)


def find_fault_in_sequence(numbered_calls):
    numbers = [number for _, number in numbered_calls]
    if len(set(numbers)) != len(numbers):
        return "an id was issued twice"
    return find_fault_in_order(numbered_calls)


def find_fault_in_order(ranked_calls):
    """A call that began after another had ended must not rank below it."""
    events = [(call.began, 0, rank, call) for call, rank in ranked_calls]
    events += [(call.ended, 1, rank, call) for call, rank in ranked_calls]
    highest_ended = -math.inf
    for _, is_end, rank, call in sorted(events, key=lambda event: event[:2]):
        if is_end:
            highest_ended = max(highest_ended, rank)
        elif rank < highest_ended:
            return f"a call does not reflect one that ended before it began: {call}"
    return None
