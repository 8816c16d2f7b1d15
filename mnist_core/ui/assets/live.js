// Keeps the page's [data-slot] elements up to date without rerunning the Streamlit script.
// Python makes all of the HTML: first in `data`, then through /live while training or replaying.
const REPLAY_MILLISECONDS = 10000;
const running = new WeakMap();

export default function ({ parentElement, data, setTriggerValue }) {
  if (!running.has(parentElement)) running.set(parentElement, start(parentElement));
  const live = running.get(parentElement);
  live.update(data, () => setTriggerValue("changed", Date.now()));
  return () => {
    live.stop();
    running.delete(parentElement);
  };
}

function start(parent) {
  const replay = parent.querySelector(".replay");
  const [button, slider] = replay.children;
  const shown = new WeakMap();
  let data, rerun, slots, poll, player;
  let asked = 0; // Only the newest question's answer may be shown.

  function paint() {
    for (const slot of document.querySelectorAll("[data-slot]")) {
      const html = slots?.[slot.dataset.slot];
      if (html === undefined || shown.get(slot) === html) continue;
      slot.innerHTML = html;
      shown.set(slot, html);
    }
  }

  function show(view) {
    slots = view.slots;
    paint();
    if (view.phase !== data.view.phase) rerun();
    if (data.view.phase) poll = setTimeout(ask, view.wait);
  }

  async function ask() {
    clearTimeout(poll);
    const question = ++asked;
    const batch = slider.value === slider.max ? null : data.moments[slider.value];
    const body = JSON.stringify({ ...data.request, batch });
    try {
      const response = await fetch("/live", { method: "POST", body });
      const view = await response.json();
      if (question === asked) show(view);
    } catch {
      if (question === asked && data.view.phase) poll = setTimeout(ask, 1000);
    }
  }

  function pause() {
    player = clearInterval(player);
    button.textContent = "Play";
  }

  button.onclick = () => {
    if (player) return pause();
    if (slider.value === slider.max) slider.value = 0;
    button.textContent = "Pause";
    ask();
    player = setInterval(() => {
      slider.stepUp();
      if (slider.value === slider.max) pause();
      ask();
    }, REPLAY_MILLISECONDS / slider.max);
  };
  slider.oninput = () => (pause(), ask());

  // Streamlit may put a slot on the page after this component.
  const watcher = new MutationObserver(paint);
  watcher.observe(document.body, { childList: true, subtree: true });

  return {
    update(next, onChange) {
      const subject = (d) => d && [d.request.run, d.request.model, d.moments].join();
      if (subject(next) !== subject(data)) {
        pause();
        slider.max = Math.max(next.moments.length - 1, 0);
        slider.value = slider.max;
      }
      [data, rerun] = [next, onChange];
      replay.hidden = data.moments.length < 2;
      if (slider.value !== slider.max) return ask();
      clearTimeout(poll);
      asked++;
      show(data.view);
    },
    stop() {
      asked++;
      pause();
      clearTimeout(poll);
      watcher.disconnect();
    },
  };
}
