// The tab's one WebSocket. messages.py says what goes over it. Commands wait in the outbox until a
// frame says that they are done, and are sent again after a reconnect.
const RELOAD = 4000;
const [KEEP_ALIVE, LONGEST_SILENCE, LONGEST_PAUSE] = [25000, 8000, 3000];
const HALF_A_CHARACTER = /\p{Surrogate}/gu; // A box's limit can cut an emoji in two.

function startConnection({ base, person, latest, onFrame }) {
  const tab = String(crypto.getRandomValues(new BigUint64Array(1)));
  const outbox = [];
  let socket, silence, at;
  let [numbered, done, pause] = [0, 0, 250];

  function send(message) {
    const whole = (_, value) => value?.replace?.(HALF_A_CHARACTER, "\ufffd") ?? value;
    if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message, whole));
  }

  function command(action) {
    at ??= action;
    outbox.push({ type: "Command", number: ++numbered, do: action });
    send(outbox.at(-1));
    checkLine();
  }

  // A socket can seem open long after a phone has slept or changed networks.
  function checkLine() {
    if (silence || !socket) return;
    silence = setTimeout(onLost, LONGEST_SILENCE);
    send({ type: "Ping" });
  }

  function open() {
    socket = new WebSocket(`${base}live`.replace("http", "ws"));
    checkLine();
    socket.onopen = () => [{ type: "Hello", tab, person, done, at }, ...outbox, ...latest(), { type: "Ping" }].forEach(send);
    socket.onclose = (event) => (event.code === RELOAD ? location.reload() : onLost());
    socket.onmessage = (event) => {
      silence = clearTimeout(silence);
      const frame = JSON.parse(event.data);
      if (frame.type !== "Frame") return;
      [done, at, pause] = [frame.done, frame.at, 250];
      while (outbox[0]?.number <= done) outbox.shift();
      document.body.classList.remove("offline");
      onFrame(frame);
    };
  }

  async function onLost() {
    socket.onclose = socket.onmessage = socket.onopen = null;
    socket.close();
    socket = silence = clearTimeout(silence);
    document.body.classList.add("offline");
    setTimeout(open, pause * (0.5 + Math.random() / 2));
    pause = Math.min(2 * pause, LONGEST_PAUSE);
    // A browser never says why a WebSocket was refused. The gate's own page does.
    const answer = await fetch(`${base}live`, { method: "HEAD" }).catch(() => null);
    const isRefused = answer?.headers.has("digit-lab-refusal");
    if (isRefused && (answer.status === 403 || !outbox.length)) location.reload();
  }

  setInterval(checkLine, KEEP_ALIVE);
  addEventListener("online", checkLine);
  addEventListener("visibilitychange", checkLine);
  addEventListener("beforeunload", (event) => {
    const isCutOff = document.body.classList.contains("offline");
    if (isCutOff && outbox.some((each) => each.do.type === "Call")) event.preventDefault();
  });
  return { open, send, command, waiting: () => outbox.map((each) => each.do) };
}
