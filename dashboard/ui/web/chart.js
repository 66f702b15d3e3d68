// Draws one chart: a Plotly figure, or its vis.js twin. Exports always come from the figure.

const OUT_OF_VIEW_DELAY = 400
// A chart is often resized just before it is removed.
const RESIZE_DELAY = 200
const TALLEST_NETWORK = 720
const NETWORK_MARGIN = 22

const scripts = (window.biovnnScripts ??= {})
// One choice of width, title and source line serves every chart.
const look = (window.biovnnLook ??= { width: "two-column", title: true, source: true })
// A click draws the graph anew, and must not lose the user's place in it.
const zooms = (window.biovnnZooms ??= {})

// Plotly draws every point twice if it has to widen the margins, so those that it settled on are used again.
const margins = (window.biovnnMargins ??= {})

function load(address) {
  return (scripts[address] ??= new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src: address, onload, onerror })),
  ))
}

async function save(address, name) {
  const href = URL.createObjectURL(await (await fetch(address)).blob())
  Object.assign(document.createElement("a"), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60000)
}

// The names that are in view, and have room at this zoom.
function showLabels(canvas, headings, labels) {
  const { xaxis, yaxis } = canvas._fullLayout
  const [[left, right], [bottom, top]] = [xaxis.range, yaxis.range]
  const scale = xaxis._length / (right - left)
  const fits = ({ from, size, note: { x, y } }) => {
    const [half, up] = [size[0] / scale / 2, size[1] / scale]
    return from <= scale && left + half < x && x < right - half && top + up < y && y < bottom
  }
  Plotly.relayout(canvas, { annotations: [...headings, ...labels.filter(fits).map(label => label.note)] })
}

// All that the top, right and bottom margins depend on. Digits are all as wide as each other.
function frameOf({ data, layout }, width) {
  const legend = JSON.stringify(data.map(trace => [trace.type, trace.name, trace.showlegend])).replace(/\d/g, "0")
  return JSON.stringify([width, { ...layout.margin, l: 0 }, layout.xaxis.ticktext, legend])
}

function leftMargin({ margin, font, yaxis, yaxis2 }) {
  const pen = Object.assign(new OffscreenCanvas(0, 0).getContext("2d"), { font: `${font.size}px ${font.family}` })
  const names = [yaxis, yaxis2].flatMap(axis => axis?.ticktext ?? [])
  const beside = yaxis.title.text ? 38 : 12
  return margin.autoexpand === false ? margin.l : Math.max(margin.l, ...names.map(name => pen.measureText(name).width + beside))
}

function drawFigure(canvas, data, ink, click) {
  const figure = JSON.parse(data.figure)
  figure.layout.font.color = ink
  figure.layout.modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8c8c8c", activecolor: ink }
  // Plotly's own camera button would skip the title and the source.
  const remove = [...data.config.modeBarButtonsToRemove, "toImage"]
  const config = { ...data.config, modeBarButtonsToRemove: remove, responsive: false }
  // Bars open one into the next, so a quick second click must not count as a double click.
  if (figure.data[0]?.type === "bar") config.doubleClickDelay = 1
  const labels = figure.layout.meta?.labels
  delete figure.layout.meta
  config.scrollZoom = Boolean(labels)
  const frame = frameOf(figure, canvas.clientWidth)
  const margin = { ...figure.layout.margin, l: leftMargin(figure.layout) }
  const known = labels ? undefined : margins[frame]
  // Plotly.react would lose the points' labels when one figure replaces another.
  Plotly.newPlot(canvas, figure.data, { ...figure.layout, margin: { ...margin, ...known } }, config)
  const { r, t, b } = canvas._fullLayout._size
  margins[frame] = { r, t, b, autoexpand: false }
  // After a zoom or a resize, labels may need more room.
  if (known) canvas.once("plotly_relayout", () => Plotly.relayout(canvas, { margin }))
  canvas.classList.remove("pointing")
  const idOf = ({ points: [point] }) => data.clickable && (point.customdata ?? point.data.meta?.[point.pointIndex[0]])
  canvas.on("plotly_click", event => idOf(event) && click(idOf(event)))
  canvas.on("plotly_hover", event => canvas.classList.toggle("pointing", Boolean(idOf(event))))
  canvas.on("plotly_unhover", () => canvas.classList.remove("pointing"))
  if (labels) {
    const headings = [...figure.layout.annotations]
    const bgcolor = getComputedStyle(canvas).getPropertyValue("--st-background-color")
    for (const { note } of labels) Object.assign(note, { bgcolor, opacity: 0.88, font: { ...note.font, color: ink } })
    canvas.on("plotly_relayout", change => {
      if (change.annotations) return
      zooms[data.name] = screenOf(canvas, data).ranges
      showLabels(canvas, headings, labels)
    })
    const zoom = Object.entries(zooms[data.name] ?? {}).filter(([axis]) => axis in figure.layout)
    if (zoom.length) Plotly.relayout(canvas, Object.fromEntries(zoom.map(([axis, range]) => [`${axis}.range`, [...range]])))
    else showLabels(canvas, headings, labels)
  }
  canvas.fit = () => Math.abs(canvas.clientWidth - canvas._fullLayout.width) > 1 && Plotly.relayout(canvas, { autosize: true })
}

function drawNetwork(canvas, data, ink, click) {
  const { nodes, edges } = JSON.parse(data.network)
  const face = getComputedStyle(canvas).fontFamily
  for (const node of nodes) {
    node.font = { color: ink, size: 14, align: "left", face }
    if (node.current) node.font.background = "rgba(140,140,140,0.25)"
  }
  const heights = nodes.map(node => node.y)
  const [top, bottom] = [Math.min(...heights) - NETWORK_MARGIN, Math.max(...heights) + NETWORK_MARGIN]
  const width = JSON.parse(data.figure).layout.xaxis.range[1] + NETWORK_MARGIN
  const network = (canvas.network ??= new vis.Network(canvas, {}, {
    physics: false,
    autoResize: false,
    layout: { improvedLayout: false },
    interaction: { dragNodes: false, dragView: false, zoomView: false, hover: true, tooltipDelay: 150 },
    edges: { color: { color: "#8c8c8c" }, chosen: false, smooth: { type: "vertical", roundness: 1 } },
  }))
  network.setData({ nodes, edges })

  // The wheel scrolls the graph while it has further to go, and then the page.
  const scrollTo = wanted => {
    const scale = Math.min(1, canvas.clientWidth / width)
    const span = canvas.clientHeight / scale
    const before = canvas.scrolled
    canvas.scrolled = Math.max(top, Math.min(wanted, bottom - span))
    const position = { x: canvas.clientWidth / scale / 2 - NETWORK_MARGIN, y: canvas.scrolled + span / 2 }
    network.moveTo({ scale, position })
    return canvas.scrolled !== before
  }
  canvas.fit = () => {
    const height = Math.min((bottom - top) * Math.min(1, canvas.clientWidth / width), TALLEST_NETWORK)
    canvas.style.height = `${Math.ceil(height) + 2}px`
    network.setSize("100%", "100%")
    scrollTo(canvas.scrolled ?? top)
  }
  canvas.fit()
  const selected = nodes.find(node => node.current && node.pathway)?.y
  const span = canvas.clientHeight
  if (selected < canvas.scrolled || selected > canvas.scrolled + span) scrollTo(selected - span / 2)
  canvas.onwheel = event => scrollTo(canvas.scrolled + event.deltaY) && event.preventDefault()

  const pathwayOf = new Map(nodes.map(node => [node.id, node.pathway]))
  for (const event of ["click", "hoverNode", "blurNode"]) network.off(event)
  network.on("click", event => pathwayOf.get(event.nodes[0]) && click(pathwayOf.get(event.nodes[0])))
  network.on("hoverNode", () => canvas.classList.add("pointing"))
  network.on("blurNode", () => canvas.classList.remove("pointing"))
}

// The series that the user has hidden, and the axes that no longer span what they were drawn with.
function screenOf(canvas, data) {
  if (data.network || !canvas.layout) return {}
  const drawn = JSON.parse(data.figure).layout
  const same = (now, then) => then && now.every((end, place) => Math.abs(end - then[place]) < 1e-3 * Math.abs(then[1] - then[0]))
  const zoomed = Object.entries(canvas.layout).filter(
    ([name, axis]) => /^[xy]axis/.test(name) && axis.range && !axis.autorange && !same(axis.range, drawn[name]?.range),
  )
  return {
    hidden: canvas.data.filter(trace => trace.visible === "legendonly").map(trace => trace.legendgroup || trace.name),
    ranges: Object.fromEntries(zoomed.map(([name, axis]) => [name, axis.range])),
  }
}

// The server lays a figure out for print, this browser draws it, and the server makes the file.
async function answer({ draw, content, ...request }, data, ask) {
  if (content) return save(`data:application/octet-stream;base64,${content}`, `${data.name}.${request.format}`)
  await load(data.plotly)
  const figure = JSON.parse(draw)
  const { width, height } = figure.layout
  ask({ ...request, svg: await Plotly.toImage(figure, { format: "svg", width, height, imageDataOnly: true }) })
}

function showLook() {
  for (const field of document.querySelectorAll(".biovnn-chart [name]")) {
    field[field.type === "checkbox" ? "checked" : "value"] = look[field.name]
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const canvas = parentElement.querySelector(".canvas")
  const ask = request => setTriggerValue("export", { ...request, id: Date.now() })
  for (const button of parentElement.querySelectorAll("button[data-format]")) {
    button.onclick = () => ask({ format: button.dataset.format, look, screen: screenOf(canvas, data) })
  }
  parentElement.querySelector(".exports").onchange = ({ target }) => {
    look[target.name] = target.type === "checkbox" ? target.checked : target.value
    showLook()
  }
  showLook()
  if (data.reply && data.reply.id !== canvas.answered) {
    canvas.answered = data.reply.id
    answer(data.reply, data, ask)
  }

  const ink = getComputedStyle(canvas).color
  const drawing = [data.figure, data.network, ink].join()
  if (canvas.drawing !== drawing) {
    canvas.drawing = drawing
    delete canvas.dataset.drawn
    canvas.classList.toggle("network", Boolean(data.network))
    if (!data.network) canvas.style.height = `${JSON.parse(data.figure).layout.height}px`
    // What is in view goes first.
    const turn = new Promise(resolve => {
      const watcher = new IntersectionObserver(entries => entries.at(-1).isIntersecting && resolve())
      watcher.observe(canvas)
      setTimeout(() => resolve(watcher.disconnect()), OUT_OF_VIEW_DELAY)
    })
    Promise.all([load(data.network ? data.vis : data.plotly), turn]).then(() => {
      if (canvas.drawing !== drawing) return
      ;(data.network ? drawNetwork : drawFigure)(canvas, data, ink, id => setTriggerValue("clicked", id))
      canvas.dataset.drawn = data.name
    })
  }
  canvas.observer ??= new ResizeObserver(() => {
    clearTimeout(canvas.resizing)
    canvas.resizing = setTimeout(() => canvas.isConnected && canvas.fit?.(), RESIZE_DELAY)
  })
  canvas.observer.observe(canvas)
  return () => {
    canvas.observer.disconnect()
    if (canvas.network) canvas.network.destroy()
    else window.Plotly?.purge(canvas)
    canvas.drawing = canvas.network = canvas.fit = undefined
  }
}
