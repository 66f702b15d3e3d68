// A search box. Opening Streamlit's select box and typing a name costs the browser 0.5 s among 2,000 genes and 3 s
// among 18,000. This one builds only the matches, takes 0.1 s at most, and also offers genes by their other names.

const SHOWN = 50

const bare = text => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "")

// Options are [id, name, note, ...other names]. The best match is a whole name, then its start, then any part.
function matches(data, typed) {
  const [options, wanted, words] = [JSON.parse(data.options), bare(typed), typed.split(/\s+/).map(bare)]
  if (!typed) return options.slice(0, SHOWN)
  const tests = [
    ([id, name]) => bare(name) === wanted || bare(id) === wanted,
    ([, , , ...others]) => others.some(other => bare(other) === wanted),
    ([, name]) => bare(name).startsWith(wanted),
    ([, name, note]) => words.every(word => bare(name + note).includes(word)),
  ]
  return [...new Set(tests.flatMap(test => options.filter(test)))].slice(0, SHOWN)
}

export default function ({ data, parentElement, setTriggerValue }) {
  const [caption, input, list] = ["span", "input", "ul"].map(tag => parentElement.querySelector(tag))
  const state = (input.state ??= { found: [], active: 0 })
  caption.textContent = data.label
  if (document.activeElement !== input) input.value = data.shown

  const show = (found, active) => {
    Object.assign(state, { found, active })
    list.hidden = !found.length
    input.ariaExpanded = String(!list.hidden)
    list.replaceChildren(...found.map(([id, name, note], place) => {
      const item = Object.assign(document.createElement("li"), { role: "option", textContent: name, ariaSelected: place === active })
      item.append(Object.assign(document.createElement("small"), { textContent: note }))
      item.onclick = () => choose(id, name)
      return item
    }))
    list.children[active]?.scrollIntoView({ block: "nearest" })
  }
  const choose = (id, name) => {
    input.blur()
    input.value = name
    setTriggerValue("chosen", id)
  }

  input.onfocus = () => {
    input.select()
    show(matches(data, ""), -1)
  }
  input.oninput = () => show(matches(data, input.value.trim()), -1)
  input.onblur = () => {
    list.hidden = true
    input.ariaExpanded = "false"
    input.value = data.shown
  }
  // Otherwise the box would lose the focus, and close the list, before the click arrives.
  list.onmousedown = event => event.preventDefault()
  input.onkeydown = ({ key }) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key]
    if (step) show(state.found, Math.max(0, Math.min(state.active + step, state.found.length - 1)))
    if (key === "Escape") input.blur()
    if (key !== "Enter") return
    // Matches are only offered. Unless the user moved onto one, the server is asked for exactly what was typed.
    const typed = input.value.trim()
    if (state.found[state.active]) choose(...state.found[state.active])
    else if (typed && typed !== data.shown) choose(typed, typed)
    else input.blur()
  }
}
