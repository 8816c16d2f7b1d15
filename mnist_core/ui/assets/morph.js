// Makes an element's children like new HTML while keeping the nodes that are there, so that focus,
// scrolling, a drag and a half-made click all survive.
function morph(element, html, isSettled) {
  const template = document.createElement("template");
  template.innerHTML = html;
  morphChildren(element, template.content, isSettled);
}

function morphChildren(old, fresh, isSettled) {
  const identity = (node) => [node.nodeName, node.id, node.getAttribute?.("name")].join();
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, index) => {
    const there = old.childNodes[index];
    if (!there) old.append(node);
    else if (identity(there) !== identity(node)) there.replaceWith(node);
    else if (node.nodeType === Node.ELEMENT_NODE) morphElement(there, node, isSettled);
    else if (there.nodeValue !== node.nodeValue) there.nodeValue = node.nodeValue;
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

function morphElement(old, fresh, isSettled) {
  const sent = (field) => [field.defaultValue, field.defaultChecked, field.dataset.value].join();
  const isField = old.matches("input:not([type=file]), select, textarea");
  const [hasChanged, value, checked] = [isField && sent(old) !== sent(fresh), fresh.value, fresh.checked];
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open" && name !== "href") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, fresh, isSettled);
  // What someone is typing, or has just moved, is newer than anything that the server sent.
  const isBusy = old === document.activeElement && (!isSettled || old.matches("[type=text], textarea"));
  if (hasChanged && !isBusy) Object.assign(old, { value, checked });
}
