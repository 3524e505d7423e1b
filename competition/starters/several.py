"""Joins the starters for single targets into one that predicts several, and submits once.

Each script is cut at lines that its template always has. Targets whose code is the same share a loop.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from textwrap import indent

from competition.starters import literals
from scoring.combined import Target

CELL_START = re.compile(r"^# %%( \[markdown\])?\n", re.MULTILINE)

_NOTEBOOK = re.compile(
    r"(?P<head>.*?^train\.head\(\)\n)(?P<body>.*)^competition\.submit\(\n    (?P<predicted>[^\n]+?), test, ",
    re.DOTALL | re.MULTILINE,
)
_R_SCRIPT = re.compile(
    r"(?P<head>.*?)^TARGET <- [^\n]*\n(?P<constants>.*?)(?P<site>^# ---- Talking.*?^# ---- The data ----\n)"
    r'.*?^test <- download\("test\.csv"\)\n(?P<body>.*)^# ---- Submit ----\n(?P<fit>.*)'
    r"^columns <- setNames\(data\.frame\(test\[\[ID\]\], (?P<predicted>[^\n]+?)\), c\(ID, ",
    re.DOTALL | re.MULTILINE,
)
_DO_FILE = re.compile(
    r"(?P<head>.*?^local as_text [^\n]*\n)(?P<reading>.*?^append using [^\n]*\n)"
    r"(?P<body>.*)^\* The header goes",
    re.DOTALL | re.MULTILINE,
)


def notebook(scripts: Sequence[str], targets: Sequence[Target]) -> str:
    parts = _cut(_NOTEBOOK, scripts)
    bodies = []
    for part, target in zip(parts, targets, strict=True):
        names = _column_names(target, literals.python, "[TARGET + end for end in [{}]]", "[TARGET]")
        code = re.sub(r"^TARGET = .*\n", "", _as_one_cell(part["body"]), flags=re.MULTILINE)
        bodies.append(
            "train = all_train[all_train[TARGET].notna()].reset_index(drop=True)  # the rows that have it\n"
            f"{code}\n"
            f"predicted = np.reshape({part['predicted']}, (len(test), -1))\n"
            f"results.update(zip({names}, predicted.T))\n"
        )
    loops = (
        f"# %%\nfor TARGET in [{listed}]:\n    print(TARGET)\n{indent(body, '    ')}\n"
        for body, listed in _grouped(bodies, targets, literals.python)
    )
    return (
        f"{parts[0]['head']}\n"
        "# %% [markdown]\n## A model for each target\n\n"
        "Each is fitted and validated by itself. Targets of one kind share a loop.\n\n"
        "# %%\nall_train, results = train, {}\n\n"
        f"{''.join(loops)}"
        "# %% [markdown]\n## Submit\n\n"
        "`test` goes along so that each prediction gets its own row's id. `competition.validate` takes the "
        "same\narguments, and checks them at no cost.\n\n"
        '# %%\ncompetition.submit(results, test, description="Starter notebook")\n'
    )


def r_script(scripts: Sequence[str], targets: Sequence[Target]) -> str:
    parts = _cut(_R_SCRIPT, scripts)
    bodies = []
    for part, target in zip(parts, targets, strict=True):
        names = _column_names(target, literals.r, "paste0(TARGET, c({}))", "TARGET")
        bodies.append(
            f"{part['constants']}"
            'train <- download("train.csv")\ntest <- download("test.csv")\n'
            "train <- train[!is.na(train[[TARGET]]), ]  # the rows that have it\n"
            f"{part['body']}{part['fit'].lstrip()}"
            f"results[{names}] <- data.frame({part['predicted']})\n"
        )
    loops = (
        f'for (TARGET in c({listed})) {{\n  cat(TARGET, "\\n")\n{indent(body, "  ")}}}\n\n'
        for body, listed in _grouped(bodies, targets, literals.r)
    )
    return (
        f"{parts[0]['head']}\n{parts[0]['site']}\n"
        "# Each target is fitted and validated by itself. Targets of one kind share a loop.\n"
        f"results <- list()\n\n{''.join(loops)}"
        "# ---- Submit ----\n\n"
        'submit(c(setNames(list(test[[ID]]), ID), results), description = "Starter R script")\n'
    )


def do_file(scripts: Sequence[str], targets: Sequence[Target]) -> str:
    parts = _cut(_DO_FILE, scripts)
    lines, header = [parts[0]["head"]], {"row_id": targets[0].shape.task.id_column}
    for number, (part, target) in enumerate(zip(parts, targets, strict=True), 1):
        lines += [
            f"* ---- {literals.stata_comment(target.name)} ----",
            f"{part['reading']}drop if !is_test & missing(y)\n{part['body']}keep row_id out*",
            f'rename out* t{number}_out*\ntempfile target{number}\nsave "`target{number}\'"\n',
        ]
        places = range(len(target.columns)) if len(target.columns) > 1 else [""]
        header |= {f"t{number}_out{k}": name for k, name in zip(places, target.columns, strict=True)}
    lines += [
        "* ---- All targets ----\n",
        *(f'merge 1:1 row_id using "`target{n}\'", nogenerate' for n in range(1, len(targets))),
        "\n* The header goes in as a row, since a Stata variable can't have every name that a column can.",
        "insobs 1, before(1)",
        *(f"replace {variable} = {literals.stata(name)} in 1" for variable, name in header.items()),
        f'export delimited {" ".join(header)} using "submission.csv", novarnames quote replace\n',
    ]
    return "\n".join(lines)


def _cut(pattern: re.Pattern[str], scripts: Sequence[str]) -> list[re.Match[str]]:
    parts = list(filter(None, map(pattern.match, scripts)))
    assert len(parts) == len(scripts), "a starter's template has lost a line at which it is cut"
    return parts


def _as_one_cell(cells: str) -> str:
    """The code, with the text cells as comments. The last of those is about submitting, and is left out."""
    _before, *parts = CELL_START.split(cells)
    sources = list(zip(parts[::2], parts[1::2], strict=True))
    del sources[max(place for place, (is_text, _source) in enumerate(sources) if is_text)]
    return "".join(
        indent(source.lstrip("# "), "# ") if is_text else source for is_text, source in sources
    ).rstrip()


def _column_names(target: Target, literal: literals.Literal, with_endings: str, alone: str) -> str:
    """Code for the names of the target's columns, in terms of `TARGET`."""
    if target.columns == (target.name,):
        return alone
    return with_endings.format(literals.listed(literal(name[len(target.name) :]) for name in target.columns))


def _grouped(
    bodies: Sequence[str], targets: Sequence[Target], literal: Callable[[str], str]
) -> Iterable[tuple[str, str]]:
    """Each distinct body, with the list of its targets."""
    names = defaultdict(list)
    for body, target in zip(bodies, targets, strict=True):
        names[body].append(literal(target.name))
    return ((body, literals.listed(each)) for body, each in names.items())
