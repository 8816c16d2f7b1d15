// Keeps the page's [data-slot] elements up to date without rerunning the Streamlit script. Python
// makes all of the HTML. One request is in flight at a time, so answers cannot overtake each other.
const BASE = new URL("../../", performance.getEntriesByType("resource").find((each) => each.name.includes("/static/js/"))?.name ?? new URL("static/js/", location));
const UPLOADING = '<div class="message working" role="status"><span>Reading your file…</span></div>';
const NOT_SENT = '<div class="message problem" role="alert"><span>The file could not be sent. Try again.</span></div>';

export default function ({ data, setTriggerValue }) {
  // Streamlit may mount this component many times. The connection lasts as long as the tab.
  (window.digitLab ??= start()).update(data, setTriggerValue);
}

function start() {
  const on = (event, handle) => addEventListener(event, handle, { capture: true });
  const painted = new WeakMap();
  const calls = [];
  let data, tell, state, slots, timer, planned, lastSaid, lastSidebar, arriving;
  let [isAsking, isStale, isDrawn, needsDrawing, wasConnected] = [false, false, false, false, true];
  let restUntil = 0;

  const camera = startCamera();
  const pen = startPen(on, () => {
    [isDrawn, needsDrawing] = [true, false];
    if (planned?.call) plan(null);
    ask();
  });
  startControls(on, { set, call, say, upload, camera });

  function set(changes) {
    const address = new URL(location);
    for (const name of data.inAddress.filter((each) => each in changes)) {
      if (changes[name]) address.searchParams.set(name, changes[name]);
      else address.searchParams.delete(name);
    }
    if (address.href !== location.href) history.pushState(null, "", address);
    Object.assign(state, changes);
    const lasting = Object.entries(state).filter(([name]) => !name.startsWith("_"));
    sessionStorage[data.page] = JSON.stringify(Object.fromEntries(lasting));
    ask();
  }

  function call(action) {
    calls.push(action);
    ask();
  }

  function say(html) {
    const place = document.querySelector("[data-slot=message]");
    if (place) place.innerHTML = html;
  }

  function obey(reply) {
    say(reply.message);
    if (reply.go && reply.go !== data.page) {
      arriving = reply;
      tell("go", reply.go);
    } else if (Object.keys(reply.state).length) set(reply.state);
  }

  async function upload(kind, files) {
    const body = new FormData();
    for (const file of files) body.append("files", file, file.webkitRelativePath || file.name || "photo");
    say(UPLOADING);
    try {
      obey(await (await fetch(`${BASE}upload/${kind}`, { method: "POST", body })).json());
    } catch {
      say(NOT_SENT);
    }
    ask();
  }

  function plan(then) {
    if (JSON.stringify(then) === JSON.stringify(planned ?? null)) return;
    clearTimeout(plan.timer);
    planned = then;
    if (!then) return;
    plan.timer = setTimeout(() => {
      planned = null;
      if (!then.call) return set(then.state);
      pen.show([]);
      call(then.call);
    }, then.milliseconds);
  }

  async function ask() {
    isStale = true;
    if (isAsking) return;
    clearTimeout(timer);
    const penIsDown = pen.pointer !== null;
    // When the server is slow, a moving pen asks less often. Lifting it always asks at once.
    if (penIsDown && performance.now() < restUntil) return (timer = setTimeout(ask, restUntil - performance.now()));
    const [began, page, drawn, action] = [performance.now(), data.page, isDrawn && !penIsDown, calls[0]];
    const diagram = document.querySelector("[data-slot=network]");
    const body = JSON.stringify({
      page,
      state: { ...state, _width: diagram?.clientWidth, _height: diagram?.clientHeight },
      call: action,
      strokes: pen.strokes,
      penIsDown,
      drawn,
      restore: needsDrawing,
      have: Object.fromEntries(Object.entries(slots).map(([name, [hash]]) => [name, hash])),
    });
    [isAsking, isStale, isDrawn] = [true, false, isDrawn && !drawn];
    let wait = 1000;
    try {
      const keepalive = Boolean(action) && body.length < 30000; // So that the last words typed outlive the tab.
      const response = await fetch(`${BASE}live`, { method: "POST", body, keepalive, signal: AbortSignal.timeout(30000) });
      if (response.status === 403) return location.reload(); // The gate's page says why.
      if (response.status < 500 && action) calls.shift();
      const answer = await response.json();
      document.body.classList.remove("offline");
      if (page === data.page) show(answer);
      wait = isStale || calls.length ? 0 : answer.wait;
    } catch {
      document.body.classList.add("offline");
      isDrawn ||= drawn;
    }
    restUntil = performance.now() + Math.min(4 * (performance.now() - began - 50), 1000);
    isAsking = false;
    if (!wait) ask();
    else timer = setTimeout(() => document.hidden || ask(), wait);
  }

  function show(answer) {
    if (answer.strokes && needsDrawing) pen.show(answer.strokes);
    if (answer.strokes) needsDrawing = false;
    Object.assign(slots, answer.slots);
    paint();
    if (!isStale) plan(answer.then);
    else if (!answer.then) plan(null);
    if (answer.reply) obey(answer.reply);
    if (answer.sidebar && answer.sidebar !== data.sidebar && answer.sidebar !== lastSidebar) tell("rerun", Date.now());
    lastSidebar = answer.sidebar ?? lastSidebar;
  }

  function paint() {
    for (const slot of document.querySelectorAll(`.st-key-page_${data.page} [data-slot]`)) {
      const [hash, html] = slots[slot.dataset.slot] ?? [];
      if (slot.dataset.slot === "network") sizes.observe(slot);
      if (html === undefined || painted.get(slot) === hash) continue;
      painted.set(slot, hash);
      const hadFocus = slot.contains(document.activeElement);
      morph(slot, html, !isStale);
      if (hadFocus && !slot.contains(document.activeElement)) slot.querySelector("button:enabled")?.focus({ preventScroll: true });
      for (const link of slot.querySelectorAll("[data-file]")) link.href = BASE + link.dataset.file;
      const changed = slot.querySelector("mark");
      changed?.closest("pre").scrollTo(0, changed.offsetTop - 3 * changed.offsetHeight);
    }
    camera.follow();
  }

  // Streamlit adds elements in its own time, and forgets this tab when it reconnects.
  const sizes = new ResizeObserver(() => ask());
  setInterval(() => {
    pen.look();
    paint();
    const isConnected = document.querySelector(".stApp")?.dataset.testConnectionState === "CONNECTED";
    if (isConnected && !wasConnected) tell("rerun", Date.now());
    wasConnected = isConnected;
  }, 50);
  const readAddress = () => {
    for (const name of data.inAddress) state[name] = new URL(location).searchParams.get(name) ?? "";
  };
  on("popstate", () => (readAddress(), ask()));
  on("visibilitychange", () => ask());
  on("online", () => ask());

  return {
    update(next, trigger) {
      const isNewPage = next.page !== data?.page;
      [data, tell] = [next, trigger];
      if (isNewPage) {
        [state, slots, needsDrawing] = [JSON.parse(sessionStorage[data.page] ?? "{}"), {}, Boolean(data.canvas)];
        pen.forget();
        plan(null);
        readAddress();
        say(arriving?.message ?? "");
        if (arriving) set(arriving.state);
        arriving = null;
      }
      if (data.said[0] && String(data.said) !== lastSaid) say(data.said[1]);
      lastSaid = String(data.said);
      ask();
    },
  };
}
