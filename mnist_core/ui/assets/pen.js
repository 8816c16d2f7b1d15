// Adapts streamlit-drawable-canvas 0.13: no wait after a stroke, an instant Clear, and a canvas
// that shrinks to fit a phone. It works the canvas's own toolbar, which stays hidden.
const LOOK = `
  .dc-toolbar { display: none !important; }
  .dc-container { background: #05070a; border-radius: 0.6rem; overflow: hidden; }
  .dc-container, .dc-container * { max-width: calc(100vw - 2rem); }
  .dc-container, .dc-container canvas, .canvas-container { height: auto !important; }
  .dc-container .dc-background-canvas { position: static; display: block; }
  .canvas-container { position: absolute !important; top: 0; }
  .dc-canvas { border-radius: 0.6rem; }`;

export default function () {
  const look = new CSSStyleSheet();
  look.replaceSync(LOOK);
  const canvasRoot = () =>
    [...document.querySelectorAll(".st-key-pad div")].find((each) => each.shadowRoot)?.shadowRoot;
  const press = (label) => canvasRoot()?.querySelector(`button[aria-label^="${label}"]`)?.click();
  const restyle = () => {
    const root = canvasRoot();
    if (root && !root.adoptedStyleSheets.includes(look)) root.adoptedStyleSheets = [look];
  };
  const watcher = new MutationObserver(() => requestAnimationFrame(restyle));
  watcher.observe(document.body, { childList: true, subtree: true });
  restyle();

  const listening = new AbortController();
  const on = (event, handle) => addEventListener(event, handle, { signal: listening.signal });
  let penIsDown = false;
  on("pointerdown", (event) => (penIsDown = Boolean(event.target.closest(".st-key-pad"))));
  for (const event of ["mouseup", "touchend"]) {
    on(event, () => {
      if (penIsDown) setTimeout(() => press("Update the app"));
      penIsDown = false;
    });
  }
  on("click", (event) => event.target.closest(".st-key-clear button") && press("Reset canvas"));
  return () => {
    listening.abort();
    watcher.disconnect();
  };
}
