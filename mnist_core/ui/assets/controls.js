// What the attributes that views/html.py writes do: data-set changes the tab's state, data-call
// calls an action, and a named field does one or the other with its value.
const TYPING_PAUSE = 400;
const LEAVING_THE_SIDEBAR = '[data-testid="stSidebarNavLink"], .st-key-sidebar_controls button';

function startControls(on, { set, call, say, upload, camera }) {
  const own = (event, selector) => event.target.closest?.(`[data-slot] :is(${selector})`);
  const called = (element, more) => {
    const { name, arguments: given } = JSON.parse(element.dataset.call);
    return { name, arguments: { ...given, ...more } };
  };
  let typed, typing;
  const saveTyping = () => {
    if (typed) call(typed);
    typed = clearTimeout(typing);
  };

  on("click", async (event) => {
    for (const menu of document.querySelectorAll("details.menu[open]")) {
      if (!menu.querySelector("summary").contains(event.target)) menu.open = false;
    }
    if (innerWidth < 768 && event.target.closest(LEAVING_THE_SIDEBAR)) {
      document.querySelector('[data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button')?.click();
    }
    const pressed = own(event, "button, [data-point]");
    if (!pressed) return;
    const { dataset } = pressed;
    if ("dismiss" in dataset) say("");
    if ("shutter" in dataset) upload("picture", [new File([await camera.photo()], "camera")]);
    if (dataset.set) set(JSON.parse(dataset.set));
    // The second half of a double click may land on whatever has taken the first one's place.
    if (!dataset.call || event.detail > 1) return;
    const box = pressed.getBoundingClientRect();
    saveTyping();
    call(called(pressed, "point" in dataset && { x: event.clientX - box.x, y: event.clientY - box.y }));
  });
  on("input", (event) => {
    const field = own(event, "[name]");
    if (!field || field.form || field.type === "file") return;
    const value = { [field.name]: field.type === "checkbox" ? (field.checked ? "1" : "") : field.value };
    if (!field.dataset.call) return set({ ...value, ...JSON.parse(field.dataset.set ?? "{}") });
    clearTimeout(typing);
    typed = called(field, value);
    typing = setTimeout(saveTyping, field.matches("select") ? 0 : TYPING_PAUSE);
  });
  on("keydown", (event) => {
    if (event.key === "Escape") document.querySelector("details.menu[open]")?.removeAttribute("open");
  });
  on("focusout", saveTyping);
  on("pagehide", saveTyping);
  on("submit", (event) => {
    if (!own(event, "form")) return;
    event.preventDefault();
    call(called(event.target, Object.fromEntries(new FormData(event.target))));
  });
  on("change", (event) => {
    const chooser = own(event, "[data-upload]");
    if (!chooser?.files.length) return;
    const files = [...chooser.files];
    chooser.value = "";
    if (files.reduce((sum, file) => sum + file.size, 0) > chooser.dataset.limit) say(chooser.dataset.refusal);
    else upload(chooser.dataset.upload, files);
  });
}
