// One entry in the browser's history for each view that was shown. Streamlit adds one for every change of the address,
// and a single click can make three: the old page's choices go, the page changes, and the new page's choices come.

export default function ({ data }) {
  if (!window.biovnnRun) {
    const push = history.pushState.bind(history)
    history.pushState = (state, title, address) =>
      history.state?.shown ? push(state, title, address) : history.replaceState(state, title, address)
  }
  // This is also called when the page is merely drawn again, perhaps on the way to the next view.
  if (window.biovnnRun === data.run) return
  window.biovnnRun = data.run
  history.replaceState({ shown: true }, "", data.query && `?${data.query}`)
}
