"""Runs a page of the manual as its reader would, and holds the output that it shows to the real one.

A `yaml` block is saved under the name in its first line, and `sh` and `python` blocks are run. A `text` block
shows what the last command printed; if it ends in `...`, only the first few topics. With CORRPIPE_REWRITE=1,
the `text` blocks are written from the real output instead.
"""

import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PROGRESS = re.compile(r"^\[ *[\d.]+s\] .*\n", re.MULTILINE)
#: A topic starts in the first column, and its other lines are indented.
TOPIC = re.compile(r"^\S.*\n(?:(?: .*)?\n)*", re.MULTILINE)
RUN_OR_PATH = re.compile(r"(?<=Report: )\S+|\b[0-9a-f]{8}(?:[0-9a-f]{24})?\b")
#: A number inside a name, as in models:/fraud/2, is no figure.
FIGURE = re.compile(r"(?<=[ (–±])(\d+(?:,\d{3})*(?:\.\d+)?)")
MORE = "...\n"
#: Other CPUs and library versions may move a figure by this much in its last digit, or by this share of it.
LAST_DIGIT, SHARE = 1, 0.03


def follow(page, cli):
    """Follow the page in the current folder. Returns its shown outputs, and the variables of its script."""
    text = page.read_text(encoding="utf-8")
    for script in re.findall(r"\]\((\S+\.py)\)", text):
        shutil.copy(page.parent / script, ".")
    shown, world, printed = [], {}, ""

    def run(block):
        nonlocal world, printed
        kind, body = block.groups()
        if kind == "yaml":
            Path(body.split()[1]).write_text(body)
        elif kind == "python":
            exec(body, {})
        elif kind == "text":
            shown.append(checked(body, printed))
            return f"```text\n{shown[-1]}```"
        for line in body.splitlines() if kind == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            if program == "python":
                with patch.object(sys, "argv", arguments):
                    world = runpy.run_path(arguments[0])
            elif program == "corrpipe":
                done = cli(*arguments)
                assert "Warning" not in done.err, line
                printed = PROGRESS.sub("", done.err) + done.out
            else:
                assert program in ("pip", "make"), line  # .ci/run installs the package, and calls make.
        return block[0]

    if (rewritten := BLOCK.sub(run, text)) != text:
        page.write_text(rewritten, encoding="utf-8")
    return shown, world


def checked(shown, printed):
    """The block that the page should show. Unless it is to be rewritten, the shown one must be close."""
    if shown.endswith(MORE):
        printed = "".join(TOPIC.findall(printed)[: len(TOPIC.findall(shown)) - 1]).rstrip() + "\n" + MORE
    if os.environ.get("CORRPIPE_REWRITE"):
        return shown if RUN_OR_PATH.sub("", shown) == RUN_OR_PATH.sub("", printed) else printed
    assert is_close(shown, printed), f"Run `make walkthroughs`. The page has\n{shown}\nand not\n{printed}"
    return shown


def is_close(shown, printed):
    """Whether two outputs have the same words and about the same figures, however their lines break."""
    ours, theirs = (FIGURE.split(" ".join(RUN_OR_PATH.sub("", each).split())) for each in (shown, printed))
    return ours[::2] == theirs[::2] and all(map(is_near, ours[1::2], theirs[1::2]))


def is_near(shown, printed):
    unit = 10 ** -max(len(each.partition(".")[2]) for each in (shown, printed))
    gap = round(abs(number(shown) - number(printed)) / unit)
    return gap <= max(LAST_DIGIT, SHARE * number(shown) / unit)


def number(figure):
    return float(figure.replace(",", ""))


def intervals(shown):
    """Each interval of an output, as its two ends, in the order of reading."""
    found = re.findall(rf"{FIGURE.pattern}%?(?: to |–){FIGURE.pattern}", " ".join(shown.split()))
    return [(number(low), number(high)) for low, high in found]
