"""The manual stays short, and reads well on a git host. `make docs` checks its links."""

import re


def test_the_manual_is_at_most_24_000_words_without_the_benchmarks(repo):
    pages = {repo / "README.md", *repo.glob("docs/*.md")} - {repo / "docs/benchmarks.md"}
    words = {page.name: len(page.read_text(encoding="utf-8").split()) for page in pages}
    assert sum(words.values()) <= 24_000, words


def test_the_readme_and_the_walk_throughs_are_short(repo):
    def words(page):
        return len((repo / page).read_text(encoding="utf-8").split())

    assert words("README.md") <= 750
    assert sum(words(f"docs/{name}.md") for name in ("clean", "positives", "audit", "monthly")) <= 2_800


def test_no_page_has_a_directive_that_only_the_site_can_show(repo):
    directive = re.compile(r"^\s*(```|:::)\{|\s\{\w+\}`", re.MULTILINE)
    pages = [repo / "README.md", *repo.glob("docs/*.md")]
    assert [page.name for page in pages if directive.search(page.read_text(encoding="utf-8"))] == []


def test_the_readme_links_to_every_page(repo):
    linked = set(re.findall(r"\]\(docs/(\w+\.md)", (repo / "README.md").read_text(encoding="utf-8")))
    assert linked == {page.name for page in repo.glob("docs/*.md")}
