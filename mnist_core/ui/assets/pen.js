// Follows one pointer over streamlit-drawable-canvas 0.13, and keeps its strokes for Python.
// The canvas hears only that pointer, as a mouse: on its own it loses a stroke whenever another
// finger is down. Undo and Clear press the buttons of its own toolbar, which stays hidden.
const CANVAS_LOOK = `
  .dc-toolbar { display: none !important; }
  .dc-root, .dc-container, .canvas-container, canvas { width: 100% !important; height: auto !important; }
  .dc-container .dc-background-canvas { position: static; display: block; }
  .canvas-container { position: absolute !important; top: 0; }
  .dc-canvas { outline: 0; }`;
const RESTING_PIXELS = 15; // A finger that has moved less than this gives way to the next one.

function startPen(on, onChange) {
  const look = new CSSStyleSheet();
  look.replaceSync(CANVAS_LOOK);
  const pen = { strokes: [], pointer: null };
  let canvas;

  const pad = () => document.querySelector(".st-key-pad");
  const press = (label) => canvas?.getRootNode().querySelector(`[aria-label^="${label}"]`).click();
  const pause = () => new Promise((resolve) => setTimeout(resolve));
  const mark = () => pad()?.toggleAttribute("data-inked", pen.strokes.length > 0);

  function tell(type, [x, y]) {
    const box = canvas.getBoundingClientRect();
    const scale = box.width / canvas.width;
    const where = { clientX: box.x + x * scale, clientY: box.y + y * scale };
    canvas.dispatchEvent(new MouseEvent(type, { ...where, bubbles: true, composed: true }));
  }

  function place(event) {
    const box = canvas.getBoundingClientRect();
    const scale = canvas.width / box.width;
    return [event.clientX - box.x, event.clientY - box.y].map((each) => Math.round(each * scale));
  }

  function findCanvas() {
    const host = [...(pad()?.querySelectorAll("div") ?? [])].find((each) => each.shadowRoot);
    const found = host?.shadowRoot.querySelector(".upper-canvas");
    if (!found || found === canvas) return;
    canvas = found;
    host.shadowRoot.adoptedStyleSheets = [look];
    if (pen.strokes.length) pen.show(pen.strokes);
  }

  function lift() {
    tell("mouseup", pen.strokes.at(-1).at(-1));
    pen.pointer = null;
  }

  pen.show = async (strokes) => {
    if (canvas && pen.strokes.length && strokes !== pen.strokes) press("Reset canvas");
    pen.strokes = strokes;
    mark();
    for (const stroke of canvas ? [...strokes] : []) {
      await pause(); // The canvas notes each stroke for Undo a moment after it ends.
      if (pen.strokes !== strokes || pen.pointer !== null) return;
      stroke.forEach((point, index) => tell(index ? "mousemove" : "mousedown", point));
      tell("mouseup", stroke.at(-1));
    }
  };

  on("pointerdown", async (event) => {
    if (!event.target.closest(".st-key-pad") || event.target.closest("button") || event.button) return;
    findCanvas();
    if (!canvas) return;
    event.preventDefault();
    const point = place(event);
    if (pen.pointer !== null) {
      const [[x, y], ...rest] = pen.strokes.at(-1);
      if (rest.some(([a, b]) => Math.hypot(a - x, b - y) > RESTING_PIXELS)) return;
      lift();
      pen.strokes.pop();
      await null;
      press("Undo");
    }
    pen.pointer = event.pointerId;
    pen.strokes.push([point]);
    tell("mousedown", point);
    mark();
    onChange();
  });
  on("pointermove", (event) => {
    if (event.pointerId !== pen.pointer) return;
    const [stroke, [x, y]] = [pen.strokes.at(-1), place(event)];
    if (Math.hypot(x - stroke.at(-1)[0], y - stroke.at(-1)[1]) < 2) return;
    stroke.push([x, y]);
    tell("mousemove", [x, y]);
    onChange();
  });
  for (const ending of ["pointerup", "pointercancel"]) {
    on(ending, (event) => {
      if (event.pointerId !== pen.pointer) return;
      pen.pointer = null;
      onChange(); // First, so that the server works while the canvas tidies its stroke.
      lift();
    });
  }
  on("touchstart", (event) => event.target.closest(".st-key-pad") && event.stopPropagation());
  on("click", (event) => {
    const tool = event.target.closest("[data-pen]")?.dataset.pen;
    if (!tool || pen.pointer !== null) return;
    if (tool === "clear") pen.show([]);
    else if (pen.strokes.pop()) press("Undo");
    mark();
    onChange();
  });
  pen.look = findCanvas;
  pen.forget = () => Object.assign(pen, { strokes: [], pointer: null });
  return pen;
}
