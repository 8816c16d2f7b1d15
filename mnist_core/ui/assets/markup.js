// Shows HTML that may hold SVG, and tells Python which [data-pick] element was clicked.
export default function ({ parentElement, data, setTriggerValue }) {
  const holder = parentElement.querySelector(".markup");
  holder.innerHTML = data.html;
  holder.onclick = (event) => {
    const picked = event.target.closest("[data-pick]");
    if (picked) setTriggerValue("pick", picked.dataset.pick);
  };
}
