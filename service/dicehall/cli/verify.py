import gc
import json
from collections.abc import Iterator
from pathlib import Path

from pydantic_core import from_json
from rich.console import Console
from rich.progress import track

from dicehall.errors import ProblemError
from dicehall.fairness.report import ProofStatus, RuleStatus, SheetStatus, VerificationReport
from dicehall.fairness.verifier import Verifier
from dicehall.registry import GameRegistry

_DESCRIPTIONS = {
    ProofStatus.PROVEN: "proven fair",
    ProofStatus.EARLIER_RULES: "proven under an earlier rules version; the current one gives another result",
    ProofStatus.TEXT_UNCHECKED: "have proven dice and outcomes; their text is from another rules version",
    ProofStatus.RULES_UNCHECKED: "have proven dice; their rules were not re-evaluated",
    ProofStatus.SERVER_KEY: "match their seed, but the server made the key, so it could have chosen them",
    ProofStatus.SALTED: "match their seed, but were hidden from someone, so the server made a salt",
    ProofStatus.UNCOVERED: "match their seed, but no digest that this export can verify covers them",
    ProofStatus.AWAITING_REVEAL: "await the next reveal of a seed",
    ProofStatus.SUPPLIED: "have supplied dice, which are outside the proof",
    ProofStatus.HIDDEN: "hidden from this member, wholly or in part",
}
_MAX_LISTED_PATHS = 5


def verify(file: Path, /) -> None:
    """Check a room's export offline: its order, commitments, digests, dice, outcomes and sheets.

    Parameters
    ----------
    file
        Any member's export.
    """
    verifier, console = Verifier(_load_export(file), GameRegistry()), Console(stderr=True)
    event_count, is_quiet = len(verifier.events), not console.is_terminal
    for _ in track(
        verifier.verify_events(), "Verifying", event_count, console=console, transient=True, disable=is_quiet
    ):
        pass
    print(*_format_report(verifier.report), sep="\n")


def _load_export(file: Path) -> object:
    content = file.read_bytes()
    # JSON has no reference cycles, so the collector need never traverse the export's millions of objects.
    gc.disable()
    try:
        return from_json(content.decode(json.detect_encoding(content)), allow_inf_nan=False)
    except ValueError as error:
        raise ProblemError("not-an-export", f"The file is not complete, valid JSON: {error}.") from None
    finally:
        gc.freeze()
        gc.enable()


def _format_report(report: VerificationReport) -> Iterator[str]:
    covered = f"A published digest covers {report.covered_count:,} of them."
    yield f"All {report.event_count:,} events pass. {covered}"
    if report.last_digest:
        yield f"Last digest, to compare with the room's: {report.last_digest}"
    yield "Rolls:"
    for status, description in _DESCRIPTIONS.items():
        if report.rolls[status] or status in (ProofStatus.PROVEN, ProofStatus.AWAITING_REVEAL):
            yield f"{report.rolls[status]:>9,}  {description}"
    yield "Checked:"
    rules, sheets = report.rule_statuses, report.sheet_statuses
    yield f"{rules[RuleStatus.REPRODUCED] + rules[RuleStatus.EARLIER_RULES]:>9,}  results against the rules"
    yield f"{sheets[SheetStatus.MATCHED]:>9,}  actions and character rolls against their sheets"
    if omissions := [f"{count:>9,}  {text}" for count, text in _list_omissions(report) if count]:
        yield "Not checked:"
        yield from omissions
    if not report.has_checksum:
        yield "A version 1 export has no checksum, so an edit outside the digests may go undetected."


def _list_omissions(report: VerificationReport) -> list[tuple[int, str]]:
    # The paths contain users' text, which `json.dumps` escapes for the terminal.
    paths = [json.dumps(path) for path in report.unchecked_room_paths]
    paths[_MAX_LISTED_PATHS:] = ["..."] if paths[_MAX_LISTED_PATHS:] else []
    return [
        (report.first_seq - 1, "events that were trimmed from the start of the log"),
        (report.private_count, "private views of events: a digest covers only the spectator's view"),
        (report.rule_statuses[RuleStatus.EXCEPT_TEXT], "summaries worded by another rules version"),
        (
            report.rule_statuses[RuleStatus.NOT_REPRODUCED],
            "results of another rules version, or of a game that is not installed",
        ),
        (
            report.sheet_statuses[SheetStatus.OVERRIDDEN],
            "character rolls with a variable that is not the sheet's",
        ),
        (report.sheet_statuses[SheetStatus.UNCHECKED], "actions and character rolls against their sheets"),
        (len(report.unchecked_room_paths), f"values of `room` that no event sets: {', '.join(paths)}"),
    ]
