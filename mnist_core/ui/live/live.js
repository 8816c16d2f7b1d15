// Keeps the page's [data-slot] elements up to date without rerunning the Streamlit script. Python
// makes all of the HTML.
const UPLOADING = '<div class="message working" role="status"><span>Reading your file…</span></div>';
const NOT_SENT = '<div class="message problem" role="alert"><span>The file could not be sent. Try again.</span></div>';
const BETWEEN_PEN_MESSAGES = 15; // Milliseconds.

export default function ({ data, setTriggerValue }) {
  // Streamlit may mount this component many times. The connection lasts as long as the tab.
  const isFirst = !window.digitLab;
  (window.digitLab ??= start(data.person)).update(data, setTriggerValue, isFirst);
}

function start(person) {
  const on = (event, handle) => addEventListener(event, handle, { capture: true });
  const base = streamlit.base();
  const painted = new WeakMap();
  let data, trigger, state, slots, lastSaid, lastSidebar, arriving, needsDrawing, penTimer, screen;
  let [penNumber, penSentAt, seen] = [0, 0, 0];

  const latest = () => [screenMessage(), ...(data.canvas && !needsDrawing ? [penMessage()] : [])];
  const connection = startConnection({ base, person, latest, onFrame });
  const camera = startCamera();
  const pen = startPen(on, onPen);
  const controls = startControls(on, { base, connection, pen, camera, say, upload });

  function screenMessage() {
    const { clientWidth: width, clientHeight: height } = document.querySelector("[data-slot=network]") ?? {};
    return (screen = { type: "Screen", width, height, is_hidden: document.hidden });
  }

  function sendScreen() {
    if (JSON.stringify(screen) !== JSON.stringify(screenMessage())) connection.send(screen);
  }

  function penMessage() {
    return { type: "Pen", number: ++penNumber, canvas: data.canvas, strokes: pen.strokes, is_down: pen.isDown(), seen };
  }

  function onPen() {
    needsDrawing = false;
    controls.onPen();
    clearTimeout(penTimer);
    if (!data.canvas || (pen.isDown() && !data.followsPen)) return;
    const early = penSentAt + BETWEEN_PEN_MESSAGES - performance.now();
    if (pen.isDown() && early > 0) return (penTimer = setTimeout(onPen, early));
    penSentAt = performance.now();
    connection.send(penMessage());
  }

  function say(html) {
    const place = document.querySelector("[data-slot=message]");
    if (place) keepingFocus(() => (place.innerHTML = html));
  }

  function follow(said) {
    say(said.html);
    if (said.go && said.go !== data.page) trigger("go", (arriving = said).go);
    else if (Object.keys(said.fields).length) connection.command({ type: "Change", fields: said.fields });
  }

  async function upload(kind, files) {
    const body = new FormData();
    for (const file of files) body.append("files", file, file.webkitRelativePath || file.name || "photo");
    say(UPLOADING);
    try {
      follow(await (await fetch(`${base}upload/${kind}`, { method: "POST", body })).json());
    } catch {
      say(NOT_SENT);
    }
  }

  function onFrame(frame) {
    seen = frame.number;
    if (!pen.isDown()) connection.send({ type: "Seen", seen });
    frame.said.forEach(follow);
    if (connection.waiting().some((each) => each.type === "Open")) return;
    if (frame.strokes && needsDrawing) pen.show(frame.strokes);
    if (frame.strokes) needsDrawing = false;
    Object.assign(slots, frame.slots);
    keepState(frame.at.state);
    paint();
    if (frame.sidebar !== data.sidebar && frame.sidebar !== lastSidebar) trigger("rerun", Date.now());
    lastSidebar = frame.sidebar;
    controls.onFrame();
  }

  function keepState(newState) {
    const address = new URL(location);
    for (const name of data.inAddress.filter((each) => newState[each] !== state[each])) {
      if (newState[name]) address.searchParams.set(name, newState[name]);
      else address.searchParams.delete(name);
    }
    if (address.href !== location.href) history.pushState(null, "", address);
    state = newState;
    sessionStorage[`${person} ${data.page}`] = JSON.stringify(Object.fromEntries(data.lasting.map((name) => [name, state[name]])));
  }

  function fromAddress() {
    return Object.fromEntries(data.inAddress.map((name) => [name, new URL(location).searchParams.get(name) ?? ""]));
  }

  function paint() {
    for (const slot of document.querySelectorAll(`:is(.st-key-header, .st-key-page_${data.page}) [data-slot]`)) {
      const html = slots[slot.dataset.slot];
      if (html === undefined || painted.get(slot) === html) continue;
      painted.set(slot, html);
      keepingFocus(() => morph(slot, html));
      for (const link of slot.querySelectorAll("[data-file]")) link.href = base + link.dataset.file;
      const changed = slot.querySelector("mark");
      changed?.closest("pre").scrollTo(0, changed.offsetTop - 3 * changed.offsetHeight);
    }
    camera.follow();
  }

  const sizes = new ResizeObserver(sendScreen);
  streamlit.watch({
    onElements() {
      document.querySelectorAll("[data-slot=network]").forEach((slot) => sizes.observe(slot));
      pen.findCanvas();
      paint();
    },
    onReconnect: () => trigger("rerun", Date.now()),
  });
  on("visibilitychange", sendScreen);
  on("popstate", () => data.inAddress.length && connection.command({ type: "Change", fields: fromAddress() }));
  // When someone else sits down at this browser, no tab may go on showing the last person's desk.
  on("pageshow", (event) => event.persisted && location.reload());
  const otherTabs = new BroadcastChannel(base);
  otherTabs.onmessage = (event) => event.data !== person && location.reload();
  otherTabs.postMessage(person);

  return {
    update(next, setTrigger, isFirst) {
      const isNewPage = next.page !== data?.page;
      if (isNewPage && data) controls.flush();
      [data, trigger] = [next, setTrigger];
      if (isNewPage) {
        state = { ...JSON.parse(sessionStorage[`${person} ${data.page}`] ?? "{}"), ...fromAddress() };
        [slots, needsDrawing, lastSidebar] = [{}, Boolean(data.canvas), null];
        pen.forget();
        say(arriving?.html ?? "");
        connection.command({ type: "Open", page: data.page, state: { ...state, ...arriving?.fields } });
        if (arriving) trigger("rerun", Date.now()); // Until then, Streamlit keeps the last page's sidebar open.
        arriving = null;
      }
      if (data.person !== person) location.reload();
      if (data.hasLink) streamlit.replaceQuery(fromAddress());
      if (data.said[0] && String(data.said) !== lastSaid) say(data.said[1]);
      lastSaid = String(data.said);
      if (isFirst) connection.open();
    },
  };
}
