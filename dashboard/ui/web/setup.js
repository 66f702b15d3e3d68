// A table that gains the focus selects its first cell, and a selected cell counts as a click on its row. So a quick
// click on a header, or the Tab key, would open the top row. Tables that lead somewhere are not told of the focus.

const keepFromTable = event => event.target.matches?.("[class*=st-key-rows_] canvas") && event.stopPropagation()

export default function ({ data }) {
  // Plotly takes a second to fetch and read, so that starts before any chart asks for it.
  ;(window.biovnnScripts ??= {})[data.plotly] ??= new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src: data.plotly, onload, onerror })),
  )
  document.addEventListener("focusin", keepFromTable, true)
}
