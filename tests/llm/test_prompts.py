import re

import pytest

from provekit_lsp.llm.prompts import instructions
from provekit_lsp.llm.roles import (
    claims,
    generator,
    harness,
    intent,
    judge,
    mend,
    principle,
    refine,
)
from provekit_lsp.llm.settings import Role

SCHEMAS = {
    Role.DERIVE: claims.Proposals,
    Role.REPAIR: claims.Repair,
    Role.JUDGE: judge.Opinions,
    Role.INTENT: intent.IntentOpinion,
    Role.REFINE: refine.Refinement,
    Role.HARNESS: harness.Harness,
    Role.AUDIT: harness.Audit,
    Role.PRINCIPLE: principle.Draft,
    Role.GENERATOR: generator.Generator,
    Role.MEND: mend.Replacements,
}


@pytest.mark.parametrize("role", Role)
def test_every_example_is_in_the_format_that_its_prompt_demands(role):
    examples = re.findall(r"```json\n(.*?)\n```", instructions(role), re.DOTALL)
    assert examples
    for example in examples:
        SCHEMAS[role].model_validate_json(example)
