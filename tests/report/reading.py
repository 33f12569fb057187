"""Reading summaries and pages as a person would, with none of the code that wrote them."""

import re
from collections import Counter
from html.parser import HTMLParser

NUMBER = r"-?\d[\d,]*(?:\.\d+)?%?"
#: "28% (25% to 31%)", "28% (25–31)", "9.6 points (4.9 to 14.9)"; or a bare range, "0% to 20%" or "0–20%".
FIGURE = re.compile(
    rf"(?<![\w.-])(?:({NUMBER})( points)? \()?({NUMBER})(?: to |–)({NUMBER})(?![\d-])(?(1)\))( points)?"
)


class Page(HTMLParser):
    """`blocks` has the text of each sentence, heading, cell and label, with whether it is folded."""

    BLOCKS = (
        "h1",
        "p",
        "dt",
        "dd",
        "li",
        "h3",
        "td",
        "th",
        "text",
        "figcaption",
        "summary",
        "footer",
        "style",
    )

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.blocks, self.open_tags, self.is_folded = [], [], [], [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self.is_folded |= tag == "details"
        self.open_tags += [tag] * (not self.is_folded)
        if tag in self.BLOCKS:
            self.blocks.append([tag, self.is_folded, ""])

    def handle_data(self, data):
        if self.blocks:
            self.blocks[-1][2] += data

    def texts(self, *tags, folded=(False, True)):
        wanted = (text for tag, is_folded, text in self.blocks if tag in tags and is_folded in folded)
        return [flat(each) for each in wanted if each.strip()]

    @property
    def text(self):
        return " ".join(self.texts(*self.BLOCKS[:-1]))

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]


def flat(text):
    return " ".join(text.split())


def repeated(texts):
    """The sentences of more than a few words that stand more than once."""
    sentences = Counter(each for text in texts for each in re.split(r"(?<=\.) ", flat(text)))
    return [each for each, count in sentences.items() if count > 1 and len(each.split()) > 4]


def figures_in(result):
    """Every part of a result that has an interval."""
    if isinstance(result, dict):
        if isinstance(result.get("low"), int | float):
            yield result
        result = list(result.values())
    for each in result if isinstance(result, list) else ():
        yield from figures_in(each)


def stated(text):
    """Each figure in a text: its words, and the limits that rounding puts on its value, low and high."""
    for found in FIGURE.finditer(flat(text)):
        value, points, low, high, bare_points = found.groups()
        scale = 0.01 if "%" in found[0] or points or bare_points else 1
        yield (
            found[0],
            {
                part: _limits(each, scale)
                for part, each in (("value", value), ("low", low), ("high", high))
                if each
            },
        )


def _limits(number, scale):
    digits = number.rstrip("%").replace(",", "")
    half = 0.5001 * 10.0 ** -len(digits.partition(".")[2])
    return scale * (float(digits) - half), scale * (float(digits) + half)


def states(text, figure):
    """Whether the text has this figure: with its value, or only as a range if it is uncertain."""
    return any(_fits(limits, figure) for _, limits in stated(text))


def unfounded(text, result):
    """The figures in a text that the result does not hold as they are, turned round, or as the rest."""
    known = list(figures_in(result))
    known += [
        each | {"value": end - each["value"], "low": end - each["high"], "high": end - each["low"]}
        for each in known
        for end in (0, 1)
        if "value" in each
    ]
    return [words for words, limits in stated(text) if not any(_fits(limits, each) for each in known)]


def _fits(limits, figure):
    if "value" in limits and figure.get("source") == "uncertain":
        return False
    return all(least <= figure.get(part, least - 1) <= most for part, (least, most) in limits.items())
