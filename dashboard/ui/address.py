"""The view's choices live in the address, so that a link reproduces it."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from biovnn_core.common.errors import InputError, unknown

from ui import components
from ui.messages import NotFound

# These follow the user from page to page. Any other key belongs to one page.
CARRIED = ("model", "gene", "pathway", "line")
# What was chosen under a key, and so is forgotten when the user changes that.
OF_GENE = ("pathway", "feature", "within", "other")
UNDER = {
    "model": OF_GENE,
    "gene": OF_GENE,
    "line": ("within",),
    "sample": ("within",),
    "by": ("value", "against"),
    "value": ("against",),
}


def _choices() -> dict[str, str]:
    return st.session_state.setdefault("choices", {})


def begin(page: str) -> None:
    """Take in the address at the start of a run."""
    choices, found = _choices(), st.query_params.to_dict()
    if st.session_state.setdefault("page", page) != page:
        st.session_state["page"] = page
        for key in set(choices) - set(CARRIED):
            del choices[key]
        st.session_state["carried"] = {key: value for key, value in choices.items() if key not in found}
    # The address wins only if the user changed it: by a link, or by the back button.
    if found != st.session_state.get("published"):
        choices.update(found)
        st.session_state["published"] = found


def publish() -> None:
    """Write the choices into the address at the end of a run."""
    # Even the gene that a user's own sample ranks first would tell on it, in the browser's history.
    private = st.session_state["page"] == "samples"
    public = {key: value for key, value in _choices().items() if key == "model" or not private}
    if st.query_params.to_dict() != public:
        st.query_params.from_dict(public)
    st.session_state["published"] = public


def get(key: str) -> str | None:
    """The current choice, if there is one."""
    return _choices().get(key)


def put(**choices: str | None) -> None:
    """Change choices; None forgets one."""
    changed = [key for key, value in choices.items() if get(key) not in (None, value)]
    choices = {below: None for key in changed for below in UNDER.get(key, ())} | choices
    for key, value in choices.items():
        st.session_state.get("carried", {}).pop(key, None)
        if value is None:
            _choices().pop(key, None)
        else:
            _choices()[key] = value


def go(page: str | None = None, **choices: str | None) -> None:
    """Change choices and show them, on this page or another."""
    put(**choices)
    if page in (None, st.session_state["page"]):
        st.rerun()
    st.switch_page(
        f"../pages/{page}.py",
        query_params={key: value for key, value in _choices().items() if key in (*CARRIED, *choices)},
    )


def resolve(key: str, find: Callable[[str], str], default: str, name: Callable[[str], str] = str) -> str:
    """The choice as ``find`` knows it. For an unknown one, the view stops here and the default is only offered."""
    chosen = get(key)
    try:
        value = default if chosen is None else find(chosen)
    except InputError as error:
        # What merely followed the user from another page was not asked for here.
        if st.session_state.get("carried", {}).get(key) != chosen:
            raise NotFound(str(error), f"Show {name(default)}", lambda: put(**{key: None})) from None
        value = default
    _choices()[key] = value
    return value


def pick(
    label: str,
    key: str,
    options: Sequence[str],
    *,
    default: str | None = None,
    name: Callable[[str], str] = str,
    widget: Callable[..., Any] = st.selectbox,
    **settings: Any,
) -> str:
    """A picker that is tied to the address."""

    def listed(value: str) -> str:
        if value not in options:
            raise unknown(label.lower(), value, options)
        return value

    value = resolve(key, listed, default or options[0], name)
    state = f"pick_{key}"
    st.session_state[state] = value
    widget(
        label, options, key=state, format_func=name, on_change=lambda: put(**{key: st.session_state[state]}), **settings
    )
    return value


def search(
    label: str,
    key: str,
    options: str,
    *,
    default: str,
    find: Callable[[str], str],
    name: Callable[[str], str] = str,
) -> str:
    """A search box that is tied to the address. Enter hands what was typed to ``find``.

    ``options`` are offered below the box: a JSON list of ``[id, name, note, *other names]``.
    """
    state, shown = f"search_{key}", get(key)
    try:
        value = resolve(key, find, default, name)
        shown = name(value)
    finally:
        # A name that leads nowhere stays in the box, to be mended.
        components.mount(
            "search",
            key=state,
            data={"label": label, "shown": shown, "options": options},
            on_chosen_change=lambda: put(**{key: st.session_state[state]["chosen"] or get(key)}),
        )
    return value


def view(label: str, key: str, views: dict[str, str], **settings: Any) -> str:
    """A row of buttons, one of which is on."""
    return pick(label, key, list(views), name=views.__getitem__, widget=st.segmented_control, required=True, **settings)


def switch(label: str, key: str, **settings: Any) -> bool:
    """A toggle that is tied to the address."""
    state = f"pick_{key}"
    st.session_state[state] = get(key) == "yes"
    return st.toggle(
        label, key=state, on_change=lambda: put(**{key: "yes" if st.session_state[state] else None}), **settings
    )


def text(label: str, key: str, *, widget: Callable[..., Any] = st.text_input, **settings: Any) -> str:
    """A text box that is tied to the address."""
    state = f"pick_{key}"
    st.session_state[state] = get(key) or ""
    return widget(label, key=state, on_change=lambda: put(**{key: st.session_state[state] or None}), **settings)
