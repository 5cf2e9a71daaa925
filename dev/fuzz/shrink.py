"""Making a failing program short."""

from dev.fuzz.trial import Failure, Trials


def shrink(trials: Trials, failure: Failure) -> Failure:
    """Drop lines, and put plain data in place of others, for as long as the rest fails alike."""
    thorough = trials.check(failure.lines, thorough=False) is None
    before: list[str] = []
    while before != failure.lines:
        before, fresh = failure.lines, trials.fresh_definitions(failure.lines)
        for line in reversed(dict.fromkeys(before)):
            for others in ([], [fresh.get(line, line)]):
                lines = [new for old in failure.lines for new in (others if old == line else [old])]
                found = None if lines == failure.lines else trials.check(lines, thorough=thorough)
                if found and type(found.error) is type(failure.error):
                    failure = found
    return failure
