import random

from markdown_it import MarkdownIt

from provekit_lsp.results.wording import Explanation, Fact
from provekit_lsp.server.display.markup import Section, markdown, plain

PIECES = [
    *"[]()!*_`~<>&#|\\=a é-",
    *("[run](command:provekit.falsify)", "![x](x.png)", "<img src=x>", "&amp;", " * ", "```"),
]


def test_text_from_user_code_stays_text():
    parser = MarkdownIt("commonmark").enable(["strikethrough", "table"])
    chance = random.Random(3)
    for _ in range(1500):
        text = "".join(chance.choices(PIECES, k=6)).strip() or "a"
        facts = (Fact("Why", text), Fact("Witness", code=(text,)))
        blocks = parser.parse(markdown([Section(Explanation(f"a: {text}", facts))]))
        headline, prose, code = (
            [(token.type, token.content) for token in block.children if token.content]
            for block in blocks
            if block.type == "inline"
        )
        assert headline == [("text", f"a: {text}")]
        assert prose == [("text", f"Why: {text}")]
        assert code == [("text", "Witness: "), ("code_inline", text)]


def test_an_ordinary_message_needs_no_backslash():
    text = "group_price([], 21) calls f: 0 <= a * b && c[0] > 1."
    assert markdown([Section(Explanation(text))]) == f"**{text}**"


def test_a_value_cannot_start_a_line_of_its_own():
    section = Section(Explanation("f", (Fact("Witness", code=("a\n\n# b\u202e\x1b",)),)))
    assert plain([section]) == "f\n  Witness: a\\n\\n# b\\u202e\\x1b"
