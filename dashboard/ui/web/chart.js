// Draws one chart: a Plotly figure, or its vis.js twin. Exports always come from the figure.

const PNG_SCALE = 3
const OUT_OF_VIEW_DELAY = 400
const TALLEST_NETWORK = 720
const NETWORK_MARGIN = 22

const scripts = (window.biovnnScripts ??= {})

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

function drawFigure(canvas, data, ink, click) {
  const figure = JSON.parse(data.figure)
  figure.layout.font.color = ink
  figure.layout.modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8c8c8c", activecolor: ink }
  // Plotly's own camera button would skip the title and the source.
  const remove = [...data.config.modeBarButtonsToRemove, "toImage"]
  const config = { ...data.config, modeBarButtonsToRemove: remove, responsive: false }
  // Bars open one into the next, so a quick second click must not count as a double click.
  if (figure.data[0]?.type === "bar") config.doubleClickDelay = 1
  Plotly.react(canvas, figure.data, figure.layout, config)
  canvas.classList.remove("pointing")
  const idOf = ({ points: [point] }) => data.clickable && (point.customdata ?? point.data.meta?.[point.pointIndex[0]])
  for (const event of ["plotly_click", "plotly_hover", "plotly_unhover"]) canvas.removeAllListeners(event)
  canvas.on("plotly_click", event => idOf(event) && click(idOf(event)))
  canvas.on("plotly_hover", event => canvas.classList.toggle("pointing", Boolean(idOf(event))))
  canvas.on("plotly_unhover", () => canvas.classList.remove("pointing"))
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

async function exportChart(format, data, ask) {
  const request = { format, id: Date.now() }
  if (format === "csv" || format === "html") return ask(request)
  await load(data.plotly)
  const figure = JSON.parse(data.figure)
  const { width, height } = Object.assign(figure.layout, JSON.parse(data.print))
  if (format === "png") {
    // Browsers cannot make a canvas of more than about 16,000 pixels a side.
    const scale = Math.min(PNG_SCALE, 16000 / height)
    return save(await Plotly.toImage(figure, { format, width, height, scale }), `${data.name}.png`)
  }
  const svg = await Plotly.toImage(figure, { format: "svg", width, height, imageDataOnly: true })
  if (format === "pdf") return ask({ ...request, svg })
  return save(`data:image/svg+xml,${encodeURIComponent(svg)}`, `${data.name}.svg`)
}

export default function ({ data, parentElement, setTriggerValue }) {
  const canvas = parentElement.querySelector(".canvas")
  for (const button of parentElement.querySelectorAll("button")) {
    button.onclick = () => exportChart(button.dataset.format, data, request => setTriggerValue("export", request))
  }
  if (data.download && data.download.id !== canvas.delivered) {
    canvas.delivered = data.download.id
    save(`data:application/octet-stream;base64,${data.download.content}`, `${data.name}.${data.download.format}`)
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
  canvas.observer ??= new ResizeObserver(() => canvas.isConnected && canvas.fit?.())
  canvas.observer.observe(canvas)
  return () => {
    canvas.observer.disconnect()
    if (canvas.network) canvas.network.destroy()
    else window.Plotly?.purge(canvas)
    canvas.drawing = canvas.network = canvas.fit = undefined
  }
}
