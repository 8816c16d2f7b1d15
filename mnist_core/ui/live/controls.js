// What the data-do attributes mean: send this command, with each FIELD in it filled in from what
// the person has in front of them at that moment.
const FIELD = "\0field";
const TYPING_PAUSE = 400;
const DRAWING_PAUSE = 1100; // Long enough to begin a symbol's next stroke.
const DOUBLE_TAP = 400;
const NOT_LEFT = '<div class="message problem" role="alert"><span>You have not left yet. Keep this tab open until the connection is back.</span></div>';

function startControls(on, { base, connection, pen, camera, say, upload }) {
  const own = (event, selector) => event.target.closest?.(`[data-slot] :is(${selector})`);
  let typed, drawn, timer, lastTap, download, composing;

  function filled(element, given = {}) {
    const value = element.type === "checkbox" ? element.checked : element.value;
    given = { strokes: pen.strokes, ...given };
    return JSON.parse(element.dataset.do, (name, each) => (each === FIELD ? (given[name] ?? value) : each));
  }

  function fieldsOf(form) {
    const values = new FormData(form);
    const valueOf = ({ name, type }) => (type === "checkbox" ? values.getAll(name) : values.get(name));
    return Object.fromEntries([...form.elements].map((field) => [field.name, valueOf(field)]));
  }

  // Words and a drawing wait for a pause. Whatever else the person does, those come first.
  function flush() {
    clearTimeout(timer);
    if (typed) connection.command(filled(typed.box, { seen: typed.seen }));
    if (drawn && pen.strokes.length) {
      connection.command({ ...drawn, arguments: { ...drawn.arguments, strokes: pen.strokes } });
      pen.show([]);
    }
    typed = drawn = null;
  }

  function send(command) {
    flush();
    const isRepeat = command.type === "Call" && JSON.stringify(command) === JSON.stringify(connection.waiting().at(-1));
    if (!isRepeat) connection.command(command);
  }

  // A drawing belongs to the class that was chosen when it was begun, even by a tap still on its way.
  function onPen() {
    const collector = document.querySelector("[data-collects]");
    if (!collector) return;
    clearTimeout(timer);
    if (!pen.strokes.length) return (drawn = null);
    if (!drawn) {
      drawn = filled(collector);
      const chosen = Object.assign({}, ...connection.waiting().map((each) => each.fields));
      for (const name in drawn.arguments) drawn.arguments[name] = chosen[name] ?? drawn.arguments[name];
    }
    if (!pen.isDown()) timer = setTimeout(flush, DRAWING_PAUSE);
  }

  // Until the server has caught up, what the person did to a field is newer than its HTML.
  function onFrame() {
    if (typed || connection.waiting().length) return;
    for (const field of document.querySelectorAll("[data-slot] :is(input, select, textarea)[data-do]")) {
      if (field !== composing) showSentValue(field);
    }
    download?.click();
    download = null;
  }

  function isSecondClick(event) {
    const [earlier, now] = [lastTap, { time: event.timeStamp, x: event.clientX, y: event.clientY }];
    if (event.pointerType !== "touch") return event.detail > 1;
    lastTap = now;
    return now.time - earlier?.time < DOUBLE_TAP && Math.hypot(now.x - earlier.x, now.y - earlier.y) < 20;
  }

  on("click", async (event) => {
    const pressed = own(event, "button, summary, a, [data-point]");
    // The second half of a double click may land on whatever has taken the first one's place.
    if (isSecondClick(event) && pressed && !pressed.matches("[data-repeats]")) return event.preventDefault();
    for (const menu of document.querySelectorAll("details.menu[open]")) {
      if (!menu.querySelector("summary").contains(event.target)) menu.open = false;
    }
    if (!pressed) return;
    const { dataset } = pressed;
    const box = pressed.getBoundingClientRect();
    if (dataset.do) send(filled(pressed, { x: event.clientX - box.x, y: event.clientY - box.y }));
    if (dataset.file) beginDownload(pressed, event);
    if ("dismiss" in dataset) say("");
    if ("shutter" in dataset) upload("picture", [new File([await camera.photo()], "camera")]);
    if ("copy" in dataset) copy(pressed.nextElementSibling);
    if ("leave" in dataset) await leave();
  });

  function beginDownload(link, event) {
    flush();
    if (connection.waiting().length) event.preventDefault();
    download = event.defaultPrevented ? link : null;
    const form = link.closest("form");
    if (form) link.href = `${base}${link.dataset.file}?${new URLSearchParams(new FormData(form))}`;
  }

  // A class on plain HTTP has no `navigator.clipboard`.
  function copy(element) {
    getSelection().selectAllChildren(element);
    document.execCommand("copy");
  }

  async function leave() {
    const answer = await fetch(`${base}leave`, { method: "POST" }).catch(() => null);
    if (!answer?.ok) {
      say(NOT_LEFT);
      return setTimeout(leave, 1000);
    }
    sessionStorage.clear();
    new BroadcastChannel(base).postMessage("");
  }

  on("beforeinput", (event) => {
    const box = own(event, "textarea[data-do]");
    if (!box || typed?.box === box) return;
    flush();
    typed = { box, seen: box.value };
  });
  on("input", (event) => {
    const field = own(event, "[data-do]:is(input, select, textarea)");
    if (field?.type !== "textarea") return field && send(filled(field));
    typed ??= { box: field, seen: field.defaultValue };
    clearTimeout(timer);
    timer = setTimeout(flush, TYPING_PAUSE);
  });
  on("compositionstart", (event) => (composing = event.target));
  on("compositionend", () => (composing = null));
  on("submit", (event) => {
    if (!own(event, "form[data-do]")) return;
    event.preventDefault();
    send(filled(event.target, fieldsOf(event.target)));
  });
  on("change", (event) => {
    const chooser = own(event, "[data-upload]");
    if (!chooser?.files.length) return;
    const files = [...chooser.files];
    chooser.value = "";
    if (files.reduce((sum, file) => sum + file.size, 0) > chooser.dataset.limit) say(chooser.dataset.refusal);
    else upload(chooser.dataset.upload, files);
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    on(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") upload("dropped", [...event.dataTransfer.files]);
    });
  }
  on("keydown", (event) => {
    if (event.key === "Escape") document.querySelector("details.menu[open]")?.removeAttribute("open");
  });
  on("focusout", () => typed && flush());
  on("visibilitychange", flush);
  on("pagehide", flush);
  return { flush, onPen, onFrame };
}
