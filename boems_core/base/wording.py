"""One message for every interface. Messages name options by their flags, and a page shows its own labels instead."""

import re

from boems_core.base.declared import declarations

# Text in single quotes is the user's own, and stays as it is.
_FLAG = re.compile(
    r"(?<!\w)'[^']*'(?!\w)|(?<![\w-])--(?P<name>[a-z][a-z-]*)(?P<equals>=?)"
    r"(?P<answer> (?:keep|drop|zero|unknown|add|replace|borrowing)\b)?"
)
_SAME_LABEL_TWICE = re.compile(r"(“[^”]+”)((?: \w+)?) or \1")


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows", for a `noun` whose plural adds an s."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def without_flags(message: object, *settings: type, **labels: str) -> str:
    """Each flag becomes its label in one of the declared `settings` or in `labels`, or else its own words."""
    for name, declared in (item for one in settings for item in declarations(one).items()):
        for flag in (declared.flags or name).split("/"):
            labels.setdefault(flag.strip("- ").replace("-", "_"), declared.label)

    def labelled(found: re.Match[str]) -> str:
        if not found["name"]:
            return found[0]
        label = labels.get(found["name"].replace("-", "_")) or found["name"].replace("-", " ").capitalize()
        return f"“{label}:{found['answer']}”" if found["answer"] else f"“{label}”{' ' * len(found['equals'])}"

    text = _FLAG.sub(labelled, str(message))
    return _SAME_LABEL_TWICE.sub(lambda twice: f"{twice[1]}{twice[2]} or" if twice[2] else twice[1], text)
