// Makes an element's children like new HTML while keeping the nodes that are there, so that focus,
// scrolling, a half-typed name and a half-made click all survive.
const FOCUSABLE = "button:enabled, summary, select, a[href]";

function morph(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  morphChildren(element, template.content);
}

// Nodes are matched by key. Those with the same key, such as plain paragraphs, match in order.
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  return `${node.nodeName} ${node.dataset.key ?? node.getAttribute("name") ?? node.classList[0]}`;
}

function morphChildren(old, fresh) {
  const unused = new Map();
  for (const node of old.childNodes) unused.get(keyOf(node))?.push(node) ?? unused.set(keyOf(node), [node]);
  const pairs = [...fresh.childNodes].map((node) => [unused.get(keyOf(node))?.shift(), node]);
  for (const nodes of unused.values()) nodes.forEach((node) => node.remove());
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept?.nodeType === Node.ELEMENT_NODE) morphElement(kept, node);
    else if (kept && kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
  }
}

function morphElement(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open" && name !== "href") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const chosen = old.matches("select") && old.value; // Changing its options would choose anew.
  morphChildren(old, fresh);
  if (chosen) old.value = [...old.options].some((each) => each.value === chosen) ? chosen : fresh.value;
}

function showSentValue(field) {
  const sent = field.dataset.value ?? field.defaultValue;
  if (field.type === "checkbox") field.checked = field.defaultChecked;
  else if (field.value === sent || (field.type === "text" && field === document.activeElement)) return;
  else if (field.type === "textarea") replaceText(field, sent);
  else field.value = sent;
}

// Only the part that differs is replaced, so that the cursor stays among the same words.
function replaceText(box, text) {
  const [old, shortest] = [box.value, Math.min(box.value.length, text.length)];
  let [start, tail] = [0, 0];
  while (tail < shortest && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  while (start < shortest - tail && old[start] === text[start]) start++;
  const isAtTheEnd = box.selectionStart === old.length;
  box.setRangeText(text.slice(start, text.length - tail), start, old.length - tail);
  if (isAtTheEnd) box.setSelectionRange(text.length, text.length);
}

// When the control that has the focus goes, the focus moves to the nearest one that is left.
let focusedOnThePage;
function keepingFocus(change) {
  const focused = document.activeElement;
  const around = [];
  for (let node = focused; node?.closest("[data-slot]"); node = node.parentElement) around.push(node);
  change();
  if (around.length && (document.activeElement !== focused || focused.disabled)) {
    const near = around.map((node) => node.isConnected && (node.matches(FOCUSABLE) ? node : node.querySelector(FOCUSABLE)));
    (near.find(Boolean) ?? focusedOnThePage?.find((node) => node.isConnected)?.querySelector(FOCUSABLE))?.focus({ preventScroll: true });
  }
  if (around.length && around.at(-1).dataset.slot !== "message") focusedOnThePage = around.slice(1);
}
