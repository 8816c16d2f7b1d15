// Follows one pointer over the canvas, and keeps its strokes for Python. The canvas hears only that
// pointer, as a mouse: on its own it loses a stroke whenever another finger is down.
const RESTING_PIXELS = 15; // A finger that has moved less than this gives way to the next one.

function startPen(on, onChange) {
  const pen = { strokes: [], pointer: null };
  let canvas;

  const pause = () => new Promise((resolve) => setTimeout(resolve));
  const mark = () => document.querySelector(".st-key-pad")?.toggleAttribute("data-inked", pen.strokes.length > 0);
  const tell = (type, point) => streamlit.moveMouse(canvas, type, point);

  function place(event) {
    const box = canvas.getBoundingClientRect();
    const scale = canvas.width / box.width;
    return [event.clientX - box.x, event.clientY - box.y].map((each) => Math.round(each * scale));
  }

  pen.findCanvas = () =>
    streamlit.findCanvas((found) => {
      if (found === canvas) return;
      canvas = found;
      // Or a quick stroke counts as a fling, and the browser swallows the next tap.
      canvas.getRootNode().host.closest(".st-key-pad").ontouchmove = (event) => void (pen.isDown() && event.preventDefault());
      if (pen.strokes.length) pen.show(pen.strokes);
    });

  function lift() {
    tell("mouseup", pen.strokes.at(-1).at(-1));
    pen.pointer = null;
  }

  pen.show = async (strokes) => {
    if (pen.pointer !== null && strokes !== pen.strokes) lift();
    if (canvas && pen.strokes.length && strokes !== pen.strokes) streamlit.clearCanvas(canvas);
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
    pen.findCanvas();
    if (!canvas?.isConnected) return;
    event.preventDefault();
    const point = place(event);
    if (pen.pointer !== null) {
      const [[x, y], ...rest] = pen.strokes.at(-1);
      if (rest.some(([a, b]) => Math.hypot(a - x, b - y) > RESTING_PIXELS)) return;
      lift();
      pen.strokes.pop();
      await null;
      streamlit.undoStroke(canvas);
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
    else if (pen.strokes.pop()) streamlit.undoStroke(canvas);
    mark();
    onChange();
  });
  pen.isDown = () => pen.pointer !== null;
  pen.forget = () => Object.assign(pen, { strokes: [], pointer: null });
  return pen;
}
