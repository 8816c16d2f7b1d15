// All that our scripts assume about the insides of Streamlit 1.69 and streamlit-drawable-canvas 0.13.
const streamlit = (() => {
  const LEAVING_THE_SIDEBAR = '[data-testid="stSidebarNavLink"], .st-key-sidebar_controls button';
  const SIDEBAR_CLOSER = '[data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button';
  const canvasLook = new CSSStyleSheet();
  canvasLook.replaceSync(`
    .dc-toolbar { display: none !important; }
    .dc-root, .dc-container, .canvas-container, canvas { width: 100% !important; height: auto !important; }
    .dc-container .dc-background-canvas { position: static; display: block; }
    .canvas-container { position: absolute !important; top: 0; }
    .dc-canvas { outline: 0; }`);
  const pressInToolbar = (canvas, label) => canvas.getRootNode().querySelector(`[aria-label^="${label}"]`)?.click();
  let looking;

  // The canvas appears inside a shadow root, which no observer sees, a few frames after its pad.
  function findCanvas(onFound) {
    const pad = document.querySelector(".st-key-pad");
    const root = [...(pad?.querySelectorAll("div") ?? [])].find((each) => each.shadowRoot)?.shadowRoot;
    const canvas = root?.querySelector(".upper-canvas");
    cancelAnimationFrame(looking);
    if (pad && !canvas) looking = requestAnimationFrame(() => findCanvas(onFound));
    if (!canvas) return;
    if (!root.adoptedStyleSheets.length) root.adoptedStyleSheets = [canvasLook];
    onFound(canvas);
  }

  return {
    findCanvas,
    undoStroke: (canvas) => pressInToolbar(canvas, "Undo"),
    clearCanvas: (canvas) => pressInToolbar(canvas, "Reset canvas"),
    moveMouse(canvas, type, [x, y]) {
      const box = canvas.getBoundingClientRect();
      const scale = box.width / canvas.width;
      const where = { clientX: box.x + x * scale, clientY: box.y + y * scale };
      canvas.dispatchEvent(new MouseEvent(type, { ...where, bubbles: true, composed: true }));
    },
    base() {
      const script = performance.getEntriesByType("resource").find((each) => each.name.includes("/static/js/"));
      return new URL("../../", script?.name ?? new URL("static/js/", location)).href;
    },
    // `st.query_params` would add to the history, and Back would then open the link again.
    replaceQuery(query) {
      const address = new URL(location);
      address.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
      if (address.href === location.href) return;
      history.replaceState(null, "", address);
      dispatchEvent(new PopStateEvent("popstate"));
    },
    // Streamlit adds elements in its own time, and forgets this tab when it reconnects.
    watch({ onElements, onReconnect }) {
      const isOurs = (change) => change.target.closest?.("[data-slot]");
      new MutationObserver((changes) => changes.every(isOurs) || onElements()).observe(document.body, { childList: true, subtree: true });
      const app = document.querySelector(".stApp");
      const onState = () => app.dataset.testConnectionState === "CONNECTED" && onReconnect();
      new MutationObserver(onState).observe(app, { attributeFilter: ["data-test-connection-state"] });
      queueMicrotask(onElements);
      // On a phone the sidebar covers the page, so it closes once it has done its job.
      addEventListener("click", (event) => {
        if (innerWidth < 768 && event.target.closest(LEAVING_THE_SIDEBAR)) document.querySelector(SIDEBAR_CLOSER)?.click();
      });
    },
  };
})();
