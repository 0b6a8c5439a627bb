"""Lists keys from the bindings that dispatch them, for the key bar, the help, the palette and the manual."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import key_to_character
from textual.screen import Screen

_NAMES = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup", "up": "↑", "down": "↓", "left": "←", "right": "→"}


class Key(NamedTuple):
    """One action, with every key that does it."""

    names: tuple[str, ...]
    binding: Binding
    node: DOMNode | None = None

    @property
    def meaning(self) -> str:
        return self.binding.tooltip or self.binding.description.capitalize()


def key_name(key: str) -> str:
    character = key_to_character(key)
    return character if character and character.isprintable() and character != " " else _NAMES.get(key, key)


def gather(bindings: Iterable[tuple[Binding, DOMNode | None]]) -> list[Key]:
    keys: dict[tuple[str, DOMNode | None], Key] = {}
    for binding, node in bindings:
        known = keys.get((binding.action, node), Key((), binding, node))
        keys[binding.action, node] = known._replace(names=(*known.names, key_name(binding.key)))
    return list(keys.values())


def active_keys(screen: Screen[Any]) -> list[Key]:
    """Return the keys that work now, from the focused widget outwards. Textual's own editing keys are left out."""
    return gather(
        (active.binding, active.node)
        for active in screen.active_bindings.values()
        if active.enabled and active.binding.description and not active.binding.system and _is_ours(active.node)
    )


def keys_title(kind: type) -> str:
    """Return the heading for a class's keys: its KEYS_TITLE."""
    return getattr(kind, "KEYS_TITLE", kind.__name__)


def _is_ours(node: DOMNode) -> bool:
    return not type(node).__module__.startswith("textual.")
