"""Hides tokens, keys and passwords in text that is about to be shared."""

import re
from functools import cache

MASK = "***"

_SECRET_NAME = r"(?:(?<![a-z])token|secret|passw(?:or)?d|(?:api|access|private|secret|account)[_-]?key|credentials?)"
_TOKENIZER_WORD = "".join(rf"(?<!{word}_)" for word in ("pad", "eos", "bos", "unk", "sep", "cls", "mask", "per"))
# Each pattern keeps its first group, and hides the rest.
_PATTERNS = (
    r"()\b(?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-|wandb_v\d_|nvapi-|gsk_|pypi-|AIza|ya29\.)[\w.-]{16,}",
    r"()\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",  # a JSON web token
    r"(-----BEGIN [A-Z ]*PRIVATE KEY-----).*",
    r"(://[^\s/:@]*:)[^\s/]+(?=@)",
    r"(://)[^\s/:@]{20,}(?=@)",
    r"(?i)(\bbearer +|authorization['\"]?[:=] *['\"]?(?:basic|token) +)[\w.~+/=-]{8,}",
    r"(?i)([?&](?:sig|key|[\w-]{0,20}signature)=)[^\s&'\"]+",
    r"(?i)(login(?: +--\w+)* +|login\(key=['\"]|wandb[\w -]{0,20}key['\"]?[:= ] *['\"]?)[0-9a-f]{32,}",
    rf"(?i)({_TOKENIZER_WORD}{_SECRET_NAME}['\"]? *[:=] *)(?:\"[^\"]+\"|'[^']+'|[^\s'\",;&)}}]{{4,}})",
    rf"(?i)(--[\w-]{{0,30}}{_SECRET_NAME}(?: +|['\"], *['\"]))[^\s'\"-][^\s'\"]*",
)


def mask_secrets(text: str) -> str:
    for pattern in _compiled():
        text = pattern.sub(rf"\1{MASK}", text)
    return text


@cache
def _compiled() -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in _PATTERNS]
