import pytest
from markdown_it import MarkdownIt

from provekit_lsp.analysis.wording import Explanation, Fact
from provekit_lsp.server.markup import Section, markdown, plain


@pytest.mark.parametrize(
    "text",
    [
        "[run](command:provekit.falsify)",
        "![x](picture.png) <img src=x> <b>bold</b>",
        "a * b * c __init__ ~~x~~ &amp; \\",
        "`one` ``two`` ```",
        "$(zap) # title | cell",
    ],
)
def test_text_from_user_code_stays_text(text):
    section = Section(Explanation(text + ".", (Fact("Why", text), Fact("Witness", code=(text,)))))
    blocks = MarkdownIt("commonmark").enable("strikethrough").parse(markdown([section]))
    headline, prose, code = (
        [(token.type, token.content) for token in block.children if token.content]
        for block in blocks
        if block.type == "inline"
    )
    assert headline == [("text", text + ".")]
    assert prose == [("text", f"Why: {text}")]
    assert code == [("text", "Witness: "), ("code_inline", text)]


def test_a_value_cannot_start_a_line_of_its_own():
    section = Section(Explanation("f", (Fact("Witness", code=("a\n\n# b\u202e\x1b",)),)))
    assert plain([section]) == "f\n  Witness: a\\n\\n# b\\u202e\\x1b"
