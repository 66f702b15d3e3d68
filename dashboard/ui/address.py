"""The view's choices live in the address, so that a link, a reload and the back button reproduce it."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

import streamlit as st

from biovnn_core.common.errors import InputError, unknown

from ui import components
from ui.messages import NotFound

# These follow the user from page to page. Any other key belongs to one page, which remembers it.
CARRIED = ("model", "gene", "pathway", "line")
# What was chosen under a key, and so is forgotten when the user changes that.
OF_GENE = ("pathway", "feature", "within", "other", "open", "closed")
UNDER = {
    "model": (*OF_GENE, "scan"),
    "gene": OF_GENE,
    "line": ("within",),
    "sample": ("within",),
    "show": ("open", "closed"),
    "by": ("value", "against"),
    "value": ("against",),
}
# The pages that are about one line or sample. Another one is explained by its own best gene.
SUBJECTS = {"cell_line": "line", "samples": "sample"}
# Even the gene that a user's own sample ranks first would tell on it, in the browser's history. So this page's
# address holds a random name for its choices, which means nothing outside the session.
PRIVATE = "samples"


def _choices() -> dict[str, str]:
    return st.session_state.setdefault("choices", {})


def begin(page: str) -> None:
    """Take in the address at the start of a run."""
    state, found = st.session_state, st.query_params.to_dict()
    before, was_asked = state.get("page"), state.pop("asked", False)
    has_moved = page != before
    is_new = has_moved or (found != state["published"] and not was_asked)
    state.update(page=page, published=found)
    if has_moved:
        state.setdefault("left", {})[before] = dict(_choices())
        if before != PRIVATE:
            state["following"] = {key: value for key, value in _choices().items() if key in CARRIED}
    if (given := state.pop("going", None)) is not None:
        state["choices"] = {key: value for key, value in _choices().items() if key in CARRIED}
        state["carried"] = dict(_choices())
        _change(given)
    elif is_new and "model" in found:
        # A whole address, from a link or the back button: what it lacks was not chosen.
        state["choices"], state["carried"] = _unpacked(found), {}
    elif is_new:
        if has_moved:
            _return_to(page)
        _choices().update(_unpacked(found))
        state["carried"] = {key: value for key, value in _choices().items() if key not in found}


def _return_to(page: str) -> None:
    """The menu opens a page as it was left, on what has been chosen since. The private page shares only the model."""
    state, model = st.session_state, get("model")
    state["choices"] = dict(state["left"].get(page, {}))
    _change(({} if page == PRIVATE else state["following"]) | {"model": model})


def publish() -> None:
    """Write the choices into the address at the end of a run, as one entry in the browser's history."""
    state = st.session_state
    state.pop("asked", None)
    query = _packed() if state["page"] == PRIVATE else dict(_choices())
    # Until history.js has run once, Streamlit would add an entry for the defaults, and Back could never leave.
    is_first = "has_history" not in state
    if not is_first:
        if st.query_params.to_dict() != query:
            st.query_params.from_dict(query)
        state["published"] = query
    state["has_history"] = True
    components.mount(
        "history", key="history", data={"run": uuid4().hex, "query": urlencode(query) if is_first else None}
    )


def _packed() -> dict[str, str]:
    places: dict[str, dict[str, str]] = st.session_state.setdefault("places", {})
    name = next((name for name, choices in places.items() if choices == _choices()), uuid4().hex[:8])
    places[name] = dict(_choices())
    return {"model": get("model") or "", "place": name}


def _unpacked(found: dict[str, str]) -> dict[str, str]:
    kept = st.session_state.get("places", {}).get(found.get("place"), {})
    return kept | {key: value for key, value in found.items() if key != "place"}


def get(key: str) -> str | None:
    """The current choice, if there is one."""
    return _choices().get(key)


def put(**choices: str | None) -> None:
    """Change choices; None forgets one."""
    # This outranks the address that came with it, which may be a run behind.
    st.session_state["asked"] = True
    subject = SUBJECTS.get(st.session_state["page"], "")
    is_another = subject in choices and choices[subject] != get(subject)
    _change({"gene": None} | choices if is_another else choices)


def _change(choices: dict[str, str | None]) -> None:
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
    if page in (None, st.session_state["page"]):
        put(**choices)
        st.rerun()
    st.session_state["going"] = choices
    st.switch_page(f"../pages/{page}.py")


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


def ask(label: str, key: str, options: str) -> str | None:
    """A search box that leads elsewhere, and so keeps nothing. It gives what was chosen or typed just now."""
    data = {"label": label, "shown": "", "options": options}
    return components.mount("search", key=f"ask_{key}", data=data, on_chosen_change=lambda: None).chosen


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
