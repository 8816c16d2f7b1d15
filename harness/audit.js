// Lists what is wrong inside an element: controls that are covered, off screen or too small to tap,
// and text whose contrast is below WCAG AA.
(root) => {
  const SMALLEST_TARGET = 24; // WCAG 2.2, level AA.
  const faults = [];
  const nameOf = (element) => `${element.tagName} "${(element.ariaLabel || element.textContent || element.className).slice(0, 30)}"`;
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && !element.closest(".unseen, [aria-hidden=true]:not(svg), [inert]");

  for (const control of root.querySelectorAll('button, a[href]:not([href^="#"]), summary, select, textarea, input, label.control')) {
    if (!isShown(control)) continue;
    // A slider's own input is hidden in its track, and a checkbox is tapped by its label.
    const isHidden = control.matches("input") && control.parentElement.offsetWidth <= 1;
    const target = control.closest(control.type === "checkbox" ? "label" : isHidden ? "[role=group] > *" : "*") ?? control;
    target.scrollIntoView({ block: "center", inline: "nearest" });
    const box = target.getBoundingClientRect();
    const points = [0.15, 0.5, 0.85].map((share) => document.elementFromPoint(box.x + share * box.width, box.y + box.height / 2));
    const cover = points.find((found) => found && !target.contains(found) && !found.contains(target));
    if (box.left < -1 || box.right > innerWidth + 1 || box.top < -1 || box.bottom > innerHeight + 1) faults.push(`${nameOf(control)} is off screen`);
    else if (cover) faults.push(`${nameOf(control)} is covered by ${nameOf(cover)}`);
    if (Math.min(box.width, box.height) < SMALLEST_TARGET - 0.5) faults.push(`${nameOf(control)} is only ${box.width | 0}×${box.height | 0}`);
  }
  for (const part of [root, ...root.querySelectorAll("section, div")]) {
    const scrolls = getComputedStyle(part).overflowX === "auto" && !part.matches(".wide, .number");
    if (scrolls && isShown(part) && part.scrollWidth > part.clientWidth + 1) faults.push(`${nameOf(part)} scrolls sideways`);
  }
  const diagram = root.querySelector("[data-slot=network]");
  if (diagram?.clientWidth < 150) faults.push(`The network is ${diagram.clientWidth} px wide`);

  const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  function luminance(layers) {
    for (const [colour, opacity] of [["#fff", 1], ...layers]) {
      Object.assign(pixel, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...pixel.getImageData(0, 0, 1, 1).data].map((value) => (value <= 10 ? value / 3294 : (value / 269 + 0.0521) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const element = texts.currentNode.parentElement;
    if (!texts.currentNode.data.trim() || !isShown(element) || element.closest(":disabled, [data-disabled]")) continue;
    const behind = [];
    let opacity = 1;
    for (let node = element; node; node = node.parentElement) {
      const isAboveIt = element.getBoundingClientRect().bottom <= node.getBoundingClientRect().top + 2;
      // A slider's value belongs to its thumb, but floats over the page.
      if (!(isAboveIt && node.closest("[data-testid=stSlider]"))) behind.unshift([getComputedStyle(node).backgroundColor, 1]);
      opacity *= getComputedStyle(node).opacity;
    }
    const style = getComputedStyle(element);
    const both = [luminance(behind), luminance([...behind, [element.matches("text") ? style.fill : style.color, opacity]])];
    const isLarge = parseFloat(style.fontSize) >= (style.fontWeight >= 700 ? 18.66 : 24);
    const ratio = Math.max(...both) / Math.min(...both);
    if (ratio < (isLarge ? 3 : 4.5)) faults.push(`${nameOf(element)} has a contrast of ${ratio.toFixed(1)}`);
  }
  return [...new Set(faults)];
}
